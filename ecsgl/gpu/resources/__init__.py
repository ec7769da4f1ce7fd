"""What the cache holds: buffers, textures, samplers and programs."""

from ecsgl.core import lazy

lazy.defer(__name__, "images", "merged")
