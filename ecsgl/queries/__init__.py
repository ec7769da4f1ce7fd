"""Ray casts and neighbour searches over a world. No GL."""
