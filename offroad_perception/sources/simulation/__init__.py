"""A simulated drive that knows its true labels, depth, pose and map."""
