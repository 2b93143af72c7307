"""Video over a radio that loses packets, shrinks and drops out. docs/link.md explains it."""
