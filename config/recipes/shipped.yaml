# The shipped model. Needs YCOR, --objects and --teacher; `make model` supplies them.
version: 1
network: fast
width: 384
height: 224
weight_decay: 0.05
simulated_share: 0.04
classes: offroad
batch_size: 32
passes: 5
degraded_share: 0.3
rare_boost: 0.3
covered_share: 0.02
# Six runs of ten frames, with a quarter of the puddles: the slice that water is scored on.
set_aside: ["015[89]/*", "016[0-7]/*", "033[2-9]/*", "034[01]/*", "050?/*", "063[4-9]/*",
            "064[0-3]/*", "069[6-9]/*", "070[0-5]/*", "071[6-9]/*", "072[0-5]/*"]
phases:
  - {loss: ce+dice, epochs: 60, learning_rate: 0.003}
