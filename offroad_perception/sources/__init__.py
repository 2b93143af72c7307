"""Frames from devices, files, streams and the simulated drive."""
