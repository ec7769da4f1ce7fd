"""What a plugin needs beside the names of `ecsgl`: checked components, their schema, and errors."""

from ecsgl.components.animation.rigging import posed_positions
from ecsgl.components.spatial.hierarchy import Internal
from ecsgl.components.two_d.anchors import as_anchor
from ecsgl.core import checks, errors
from ecsgl.core.extras import require
from ecsgl.core.files import reading
from ecsgl.core.schema import Domain, field_values, rebuild, schema
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import as_color
from ecsgl.world.changes import Changes, Teleports, was_spawned

__all__ = [
    "Changes",
    "Domain",
    "Internal",
    "Setting",
    "Teleports",
    "Tracked",
    "as_anchor",
    "as_color",
    "checks",
    "errors",
    "field_values",
    "posed_positions",
    "reading",
    "rebuild",
    "require",
    "schema",
    "was_spawned",
]
