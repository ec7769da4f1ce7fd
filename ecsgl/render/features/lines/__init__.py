"""Points, lines, wireframes, edges and outlines."""
