"""Rate and quality of each style and codec on a clip, as in the spatial-overlay paper."""
