"""Points, lines, spheres, tubes, wireframes, edges and outlines."""
