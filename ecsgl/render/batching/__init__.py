"""From visible entities to an ordered list of draws."""

from ecsgl.core import lazy

lazy.defer(__name__, "nesting")
