"""What a plugin needs beside the names of `ecsgl`: checked components, their schema, and errors."""

from ecsgl.core import checks, errors
from ecsgl.core.extras import require
from ecsgl.core.schema import schema
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.world.changes import Changes

__all__ = [
    "Changes",
    "Setting",
    "Tracked",
    "checks",
    "errors",
    "require",
    "schema",
]
