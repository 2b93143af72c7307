version: 1
network: fast-whole
width: 384
height: 224
channels: rgb
mean: [123.675, 116.28, 103.53]
std: [58.395, 57.12, 57.375]
temperature: 1.091
classes:
- name: smooth_trail
  colour: [196, 178, 150]
  cost: 0
  shape: flat
  role: route
  like: ''
- name: grass
  colour: [138, 196, 84]
  cost: 40
  shape: flat
  role: background
  like: ''
- name: rough_trail
  colour: [160, 116, 66]
  cost: 15
  shape: flat
  role: route
  like: smooth_trail
- name: water
  colour: [40, 110, 230]
  cost: 100
  shape: flat
  role: hazard
  like: obstacle
- name: obstacle
  colour: [230, 50, 40]
  cost: 100
  shape: upright
  role: hazard
  like: ''
- name: low_vegetation
  colour: [70, 150, 90]
  cost: 100
  shape: upright
  role: verge
  like: high_vegetation
- name: high_vegetation
  colour: [30, 90, 50]
  cost: 100
  shape: upright
  role: background
  like: ''
- name: sky
  colour: [150, 200, 245]
  cost: 0
  shape: sky
  role: background
  like: ''
- name: person
  colour: [255, 60, 200]
  cost: 100
  shape: upright
  role: hazard
  like: obstacle
- name: vehicle
  colour: [255, 170, 0]
  cost: 100
  shape: upright
  role: hazard
  like: obstacle
sha256:
  cpu.onnx: 83a5675f0105099d7c9136451e03903c99bf1d8d1904a87f742660d7bc8377ce
  model.safetensors: 071d9a56dc22dba397ba501a426c3560dce803649982445496cd038de63b7351
