# The spatial-overlay paper's recipe as published. Its first phase took 336 GPU hours.
version: 1
network: segformer-b3
width: 1280
height: 720
batch_size: 4
workers: 4
degraded_share: 0
phases:
  - {loss: ohem, epochs: 500, learning_rate: 0.001, patience: 50}
  - {loss: ce+cal, epochs: 50, learning_rate: 0.001}
