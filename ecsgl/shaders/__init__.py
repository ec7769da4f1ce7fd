"""A frozen key in, GLSL text out."""
