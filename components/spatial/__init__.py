"""Where entities are, how they move, and the cameras that see them."""

from ecsgl.core import lazy

lazy.defer(__name__, "camera_rigs", "class_label")
