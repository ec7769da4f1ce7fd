"""Where entities are, how they move, and the cameras that see them."""
