# The shipped model's classes, in the order of their ids. docs/models.md explains the fields.
version: 1
classes:
  - {name: smooth_trail, colour: [196, 178, 150], cost: 0, shape: flat, role: route}
  - {name: grass, colour: [138, 196, 84], cost: 40, shape: flat, role: background}
  - {name: rough_trail, colour: [160, 116, 66], cost: 15, shape: flat, role: route, like: smooth_trail}
  - {name: water, colour: [40, 110, 230], cost: 100, shape: flat, role: hazard, like: obstacle}
  - {name: obstacle, colour: [230, 50, 40], cost: 100, shape: upright, role: hazard}
  - {name: low_vegetation, colour: [70, 150, 90], cost: 100, shape: upright, role: verge, like: high_vegetation}
  - {name: high_vegetation, colour: [30, 90, 50], cost: 100, shape: upright, role: background}
  - {name: sky, colour: [150, 200, 245], cost: 0, shape: sky, role: background}
  - {name: person, colour: [255, 60, 200], cost: 100, shape: upright, role: hazard, like: obstacle}
  - {name: vehicle, colour: [255, 170, 0], cost: 100, shape: upright, role: hazard, like: obstacle}
