"""Shader generation: a program key in, GLSL text out."""
