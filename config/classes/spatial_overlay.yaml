# The 16 classes of the spatial-overlay paper, in its authors' colours.
version: 1
classes:
  - {name: terrain, like: grass, colour: [128, 128, 128]}
  - {name: unpaved_route, like: rough_trail, colour: [255, 165, 0]}
  - {name: paved_road, like: smooth_trail, colour: [0, 0, 0]}
  - {name: tree_trunk, like: high_vegetation, colour: [0, 51, 102]}
  - {name: tree_foliage, like: high_vegetation, colour: [0, 128, 0]}
  - {name: rocks, like: obstacle, colour: [96, 96, 96], role: verge}
  - {name: large_shrubs, like: low_vegetation, colour: [0, 255, 0]}
  - {name: low_vegetation, like: low_vegetation, colour: [127, 255, 0]}
  - {name: wire_fence, like: obstacle, colour: [192, 192, 192]}
  - {name: sky, like: sky, colour: [0, 0, 255]}
  - {name: person, like: person, colour: [80, 127, 255]}
  - {name: vehicle, like: vehicle, colour: [255, 0, 0]}
  - {name: building, like: obstacle, colour: [255, 255, 0]}
  - {name: misc, like: obstacle, colour: [128, 0, 128]}
  - {name: water, like: water, colour: [0, 255, 255]}
  - {name: animal, like: obstacle, colour: [204, 255, 204]}
