"""Which nodes each launch starts, and with what. The launch files and `run` both read it."""
