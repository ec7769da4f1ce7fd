"""Shader generation: a program key in, GLSL text out."""

from ecsgl.core import lazy

lazy.defer(__name__, "fullscreen", "scoping")
