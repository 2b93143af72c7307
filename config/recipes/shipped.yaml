# The shipped model, as `make model` trains it.
version: 1
network: fast-whole
classes: offroad
frozen: ["backbone.[012].*"]
backbone_rate: 0.3
batch_size: 12
weight_decay: 0.05
rare_boost: 0.3
augment: 0.8
pasted_share: 0.4
photo_share: 0.04
drawn_share: 0.3
simulated_share: 0.03
covered_share: 0.015
detector: facebook/detr-resnet-50
kl_weight: 0.5
passes: 10
# So few images hold so few hazards that their score cannot choose an epoch.
tune_share: 0.05
keep_last: true
workers: 1
half: true
# Six runs of ten frames, with a quarter of the puddles: the slice that water is scored on.
set_aside: ["015[89]/*", "016[0-7]/*", "033[2-9]/*", "034[01]/*", "050?/*", "063[4-9]/*",
            "064[0-3]/*", "069[6-9]/*", "070[0-5]/*", "071[6-9]/*", "072[0-5]/*"]
# Dry ground that YCOR labels puddle, and verges that it labels obstacle. A model picked them out.
mislabelled: [water in 0007/*, "water in 030[5-9]/*", "water in 031[01]/*", "water in 037[26]/*",
              water in 0449/*, water in 0564/*, "obstacle in 000[89]/*", obstacle in 0095/*,
              "obstacle in 010[15]/*", obstacle in 0284/*, obstacle in 0351/*,
              "obstacle in 049[89]/*", "obstacle in 052[67]/*", "obstacle in 053[01]/*",
              "obstacle in 058[5-9]/*", obstacle in 0590/*, obstacle in 1075/*]
phases:
  - {loss: ce+dice, epochs: 14, learning_rate: 0.003}
