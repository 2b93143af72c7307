# RUGD (Wigness et al., 2019): its ids 1 to 24, in its colours.
version: 1
classes:
  - {name: dirt, like: rough_trail, colour: [108, 64, 20]}
  - {name: sand, like: rough_trail, colour: [255, 229, 204]}
  - {name: grass, like: grass, colour: [0, 102, 0]}
  - {name: tree, like: high_vegetation, colour: [0, 255, 0]}
  - {name: pole, like: obstacle, colour: [0, 153, 153]}
  - {name: water, like: water, colour: [0, 128, 255]}
  - {name: sky, like: sky, colour: [0, 0, 255]}
  - {name: vehicle, like: vehicle, colour: [255, 255, 0]}
  - {name: container, like: obstacle, colour: [255, 0, 127]}
  - {name: asphalt, like: smooth_trail, colour: [64, 64, 64]}
  - {name: gravel, like: smooth_trail, colour: [255, 128, 0]}
  - {name: building, like: obstacle, colour: [255, 0, 0]}
  - {name: mulch, like: rough_trail, colour: [153, 76, 0]}
  - {name: rock_bed, like: obstacle, colour: [102, 102, 0]}
  - {name: log, like: obstacle, colour: [102, 0, 0]}
  - {name: bicycle, like: vehicle, colour: [0, 255, 128]}
  - {name: person, like: person, colour: [204, 153, 255]}
  - {name: fence, like: obstacle, colour: [102, 0, 204]}
  - {name: bush, like: low_vegetation, colour: [255, 153, 204]}
  - {name: sign, like: obstacle, colour: [0, 102, 102]}
  - {name: rock, like: obstacle, colour: [153, 204, 255]}
  - {name: bridge, like: obstacle, colour: [102, 255, 255]}
  - {name: concrete, like: smooth_trail, colour: [101, 101, 11]}
  - {name: picnic_table, like: obstacle, colour: [114, 85, 47]}
