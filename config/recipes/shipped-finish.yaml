# The shipped model's second stage: one long epoch, on images closer to what a camera gives.
version: 1
classes: offroad
batch_size: 12
weight_decay: 0.05
rare_boost: 0.3
simulated_share: 0.04
covered_share: 0.01
augment: 0.6
degraded_share: 0.15
pasted_share: 0.4
seed: 1
passes: 13
# Six runs of ten frames, with a quarter of the puddles: the slice that water is scored on.
set_aside: ["015[89]/*", "016[0-7]/*", "033[2-9]/*", "034[01]/*", "050?/*", "063[4-9]/*",
            "064[0-3]/*", "069[6-9]/*", "070[0-5]/*", "071[6-9]/*", "072[0-5]/*"]
phases:
  - {loss: ce+dice+cal, epochs: 1, learning_rate: 0.001}
