"""Lossless capture, as in the spatial-overlay paper."""
