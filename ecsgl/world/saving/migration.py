"""The migration of pickles that 0.1.0 wrote: their names, and their columns, to today's.

A public name is looked up in `ecsgl`, wherever it lives now. Only the private ones need the table.
"""

from __future__ import annotations

import pickle
import pkgutil
import re
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

import numpy as np

from ecsgl.components.animation.particles import Particles, with_all_numbers
from ecsgl.components.material.material import Material
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.columns import Column, from_cells
from ecsgl.ecs.field_types import Cell
from ecsgl.ecs.tracked import Tracked

# For each old module, where its private names are now. "Old>New" is a name that has changed.
MOVED = {
    "components.animator": ("components.animation.animator", "Clock>AnimationClock Playing"),
    "components.clips": ("components.animation.clips", "Curves"),
    "components.contour": ("components.scientific.contour", "Contour _Lines"),
    "components.cutting": ("components.scientific.cutting", "Cut"),
    "components.geometry": ("components.mesh.geometry", "Geometry TexCoords>VertexAttributes"),
    "components.instances": ("components.mesh.instances", "InstanceRows"),
    "components.overlays": ("components.scientific.overlays", "Values"),
    "components.palette": ("components.scientific.palette", "Lookup"),
    "components.shapes": ("components.two_d.shapes", "_Outline"),
    "components.snippets": ("components.material.snippets", "Code Snippet"),
    "components.texture": ("components.material.texture", "Image"),
    "components.view_state": ("components.spatial.view_state", "Plane State"),
    "components.volume": ("components.scientific.volume", "Voxels _Section"),
    "core.colors": ("imaging.colors", "as_color"),
    "core.columns": ("ecs.columns", "Column _field"),
    "core.fonts": ("text.fonts", "Metrics"),
    "core.parts": ("ecs.parts", "_rebuilt"),
    "core.steps": ("ecs.steps", "Steps"),
    "core.tracking": ("ecs.tracked", "Setting Tracked"),
    "core.vectors": ("maths.vectors", "as_rotation as_vec3"),
    "formats.model": ("formats.model", "Node"),
    "kit.box_tree": ("maths.box_tree", "BoxTree"),
    "kit.neighbors": ("queries.neighbors", "Pairs"),
    "kit.particles": ("components.animation.particles", "Particles"),
}
NAMES = {
    f"ecsgl.{old}:{name.partition('>')[0]}": f"ecsgl.{new}:{name.rpartition('>')[2]}"
    for old, (new, names) in MOVED.items()
    for name in names.split()
}

# The fields of the built-in columns, in the order in which their cells were stored.
FIELD_ORDER = {
    "ClassLabel": "value",
    "FaceVelocity": "up",
    "Flipbook": "first count fps loop time",
    "Fly": "speed sensitivity",
    "Follow": "entity offset lag chase up",
    "Lifetime": "seconds age",
    "MorphWeight": "value",
    "Orbit": "entity speed",
    "Sprite": "size anchor flip_x flip_y region sheet frame",
    "Tint": "color",
    "Transform": "position rotation scale",
    "Velocity": "value acceleration drag",
}
_OLD_MODULE = re.compile(r"ecsgl\.(components|core|kit)\.\w+")
_CACHES = ("_set", "revision", "_owed")  # What assets stored, and work out afresh now.


def load(file: IO[bytes]) -> Any:
    unpickler = _Unpickler(file)
    loaded = unpickler.load()
    for one in unpickler.memo.copy().values() if unpickler.is_old else ():
        if isinstance(one, Tracked):
            _upgrade(one)
        elif isinstance(one, Particles):
            _upgrade_particles(one)
    return loaded


class _Unpickler(pickle.Unpickler):
    is_old = False  # Whether it has named one of 0.1.0's modules. Later moves do not count.

    def find_class(self, module: str, name: str) -> Any:
        path = f"{module}:{name}"
        if path in _STAND_INS:
            return _STAND_INS[path]
        if path in NAMES:
            found = pkgutil.resolve_name(NAMES[path])
        elif module.startswith("ecsgl.") and name.split(".")[0] in import_module("ecsgl").__all__:
            found = pkgutil.resolve_name(f"ecsgl:{name}")
        else:
            return super().find_class(module, name)
        self.is_old |= found.__module__ != module and bool(_OLD_MODULE.fullmatch(module))
        return found


def _upgrade(asset: Tracked) -> None:
    if isinstance(asset, Material):  # A subclass's defaults were read from the class.
        own = {k: v for k, v in asset._defaults.items() if k not in vars(asset)}
        asset._assign(**{k: v for k, v in own.items() if k != "uniforms"})
    for name in _CACHES:
        vars(asset).pop(name, None)


def _upgrade_particles(particles: Particles) -> None:
    own = vars(particles)
    old = own["rows"]
    flight = (old[name] for name in ("birth", "life", "start", "velocity", "drag", "acceleration"))
    looks = np.concatenate([old["sizes"], old["colors"]], axis=2).reshape(-1, 10)
    particles.rows = with_all_numbers(np.column_stack([*flight, looks]).T)
    del own["ticks"], own["shown"]


def _column(cls: type[Column], cells: list[Cell]) -> Column:
    """The file does not have the order of a user's fields, so that must be as it was."""
    built_in = cls.__module__.startswith("ecsgl.")
    names = FIELD_ORDER[cls.__name__].split() if built_in else list(cls.fields)
    if len(names) + bool(cls.holds) != len(cells):
        raise BadValueError(
            f"It has {len(cells)} unnamed value(s) for each {cls.__name__}, whose fields are now "
            f"{', '.join(names)}. Open it with the class as it was, and pickle it again: from then "
            "on, fields go by name."
        )
    return from_cells(cls, dict(zip(names, cells, strict=False)), cells[len(names) :])


def _module(name: str) -> Any:
    """cloudpickle names the modules that the checks of a user's columns refer to."""
    old = name.removeprefix("ecsgl.")
    return import_module(f"ecsgl.{MOVED[old][0]}" if old != name and old in MOVED else name)


class _Discarded:
    """Takes the place of a cache."""

    def __new__(cls, *_: Any) -> _Discarded:
        return super().__new__(cls)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "ecsgl.core.columns:_loose": _column,
    "ecsgl.core.typesetting:Typeset": _Discarded,
    "cloudpickle.cloudpickle:subimport": _module,
}
