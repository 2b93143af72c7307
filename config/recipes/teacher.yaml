# A head on frozen DINOv2, to teach the fast network. Needs YCOR and --objects.
version: 1
network: dinov2-base
width: 560
height: 308
cpu_form: false
weight_decay: 0.05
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
  - {loss: ce+dice, epochs: 8, learning_rate: 0.002}
