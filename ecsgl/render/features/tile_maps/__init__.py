"""Tile maps: their animations, their cells as quads, and sorting by y among them."""
