"""The lights of the 2D world."""
