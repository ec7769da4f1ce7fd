"""Ground truth for data sets: instances, their annotations, and optical flow."""
