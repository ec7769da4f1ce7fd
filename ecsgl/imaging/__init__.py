"""Colours, pixels and image files."""

from ecsgl.core import lazy

lazy.defer(__name__, "image_files", "radiance")
