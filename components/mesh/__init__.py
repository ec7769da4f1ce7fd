"""Meshes, and the drawables that are made of them."""

from ecsgl.core import lazy

lazy.defer(__name__, "instances", "polylines")
