# Freiburg Forest (Valada et al., 2016), with trees merged into vegetation as its authors do.
version: 1
classes:
  - {name: trail, like: smooth_trail, colour: [170, 170, 170]}
  - {name: grass, like: grass, colour: [0, 255, 0]}
  - {name: vegetation, like: high_vegetation, colour: [102, 102, 51]}
  - {name: sky, like: sky, colour: [0, 120, 255]}
  - {name: obstacle, like: obstacle, colour: [0, 0, 0]}
