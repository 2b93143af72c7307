# The spatial-overlay paper's two phases, shortened. docs/reference.md lists every key.
version: 1
phases:
  - {loss: ohem, epochs: 27, learning_rate: 0.002, patience: 15}
  - {loss: ce+cal, epochs: 3, learning_rate: 0.0003}
