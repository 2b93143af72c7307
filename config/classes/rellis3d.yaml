# RELLIS-3D (Jiang et al., 2020), without void.
version: 1
classes:
  - {name: dirt, like: rough_trail}
  - {name: grass, like: grass}
  - {name: tree, like: high_vegetation}
  - {name: pole, like: obstacle}
  - {name: water, like: water}
  - {name: sky, like: sky}
  - {name: vehicle, like: vehicle}
  - {name: object, like: obstacle}
  - {name: asphalt, like: smooth_trail}
  - {name: building, like: obstacle}
  - {name: log, like: obstacle}
  - {name: person, like: person}
  - {name: fence, like: obstacle}
  - {name: bush, like: low_vegetation}
  - {name: concrete, like: smooth_trail}
  - {name: barrier, like: obstacle}
  - {name: puddle, like: water}
  - {name: mud, like: rough_trail, cost: 70}
  - {name: rubble, like: obstacle}
