"""Orthogonal maps of the Tiled editor."""
