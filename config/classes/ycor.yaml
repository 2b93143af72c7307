# Yamaha-CMU Off-Road (Maturana et al., 2018): its ids 1 to 8.
version: 1
classes:
  - {name: smooth_trail, like: smooth_trail}
  - {name: grass, like: grass}
  - {name: rough_trail, like: rough_trail}
  - {name: water, like: water}
  - {name: obstacle, like: obstacle}
  - {name: low_vegetation, like: low_vegetation}
  - {name: high_vegetation, like: high_vegetation}
  - {name: sky, like: sky}
