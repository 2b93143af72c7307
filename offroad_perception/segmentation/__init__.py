"""Class sets, model folders, and the CPU and CUDA runtimes."""
