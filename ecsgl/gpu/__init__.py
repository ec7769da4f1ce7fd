"""Takes arrays and draw lists, and knows no entity. The only importer of moderngl."""

from ecsgl.core import lazy

lazy.defer(__name__, "srgb_copy")
