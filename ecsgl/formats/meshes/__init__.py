"""OBJ, PLY and STL."""
