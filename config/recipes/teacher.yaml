# The head on frozen DINOv2 that `distill` learns from, as `make teacher` runs it.
version: 1
network: dinov2-small
classes: offroad
width: 392
height: 224
batch_size: 4
rare_boost: 0.3
augment: 0.5
degraded_share: 0.1
tune_share: 0.03
cpu_form: false
phases:
  - {loss: ce+dice, epochs: 1, learning_rate: 0.003}
