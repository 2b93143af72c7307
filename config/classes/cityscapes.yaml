# Cityscapes (Cordts et al., 2016): the 19 training classes, in its colours.
version: 1
classes:
  - {name: road, like: smooth_trail, colour: [128, 64, 128]}
  - {name: sidewalk, like: smooth_trail, colour: [244, 35, 232], cost: 30}
  - {name: building, like: obstacle, colour: [70, 70, 70]}
  - {name: wall, like: obstacle, colour: [102, 102, 156]}
  - {name: fence, like: obstacle, colour: [190, 153, 153]}
  - {name: pole, like: obstacle, colour: [153, 153, 153]}
  - {name: traffic_light, like: obstacle, colour: [250, 170, 30]}
  - {name: traffic_sign, like: obstacle, colour: [220, 220, 0]}
  - {name: vegetation, like: high_vegetation, colour: [107, 142, 35]}
  - {name: terrain, like: grass, colour: [152, 251, 152]}
  - {name: sky, like: sky, colour: [70, 130, 180]}
  - {name: person, like: person, colour: [220, 20, 60]}
  - {name: rider, like: person, colour: [255, 0, 0]}
  - {name: car, like: vehicle, colour: [0, 0, 142]}
  - {name: truck, like: vehicle, colour: [0, 0, 70]}
  - {name: bus, like: vehicle, colour: [0, 60, 100]}
  - {name: train, like: vehicle, colour: [0, 80, 100]}
  - {name: motorcycle, like: vehicle, colour: [0, 0, 230]}
  - {name: bicycle, like: vehicle, colour: [119, 11, 32]}
