"""Model files. Their libraries are imported on use."""
