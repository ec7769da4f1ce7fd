"""The history that optical flow needs: the scene as the previous step left it, and as it is."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.ecs.parts import Array
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows, grown
from ecsgl.render.views.camera_state import CameraState
from ecsgl.systems.frame import Frame
from ecsgl.world.asset_index import AssetIndex


class Frozen(NamedTuple):
    """What flow needs of the components of one role."""

    links: Array  # By slot.
    values: dict[int, Any]  # By link. One that has not been edited stays the same object.

    def at(self, slot: int) -> Any:
        return self.values.get(self.links.item(slot))


class PoseRuns(NamedTuple):
    spans: Array  # By slot: its first row, and how many.
    values: Floats

    def at(self, slot: int) -> Floats:
        start, count = self.spans[slot]
        return self.values[start : start + count]


class SceneMoment(NamedTuple):
    """Its arrays are by slot."""

    step: int
    time: float
    entities: Rows
    bases: Floats
    origins: Floats
    cameras: Frozen
    rows: Frozen  # The arrays of `Instances`.
    shapes: Frozen  # A mesh, and its positions.
    poses: tuple[PoseRuns, ...]  # Joints and weights, if any mesh has them.
    cameras_2d: dict[object, CameraState]  # By the settings of a view.

    def holds(self, slots: Any, now: SceneMoment) -> Any:
        """Whether slots had the entities that they have now."""
        return np.append(self.entities, 0).take(slots, mode="clip") == now.entities[slots]


class History:
    """A step leaves the scene as it is at the step's end, or at the last read before the next."""

    def __init__(self, frame: Frame) -> None:
        self._frame, links = frame, frame.world.store.links
        roles = {"camera": copy, "instances": _rows, "drawable": _shape}
        self._freezers = [_Freezer(links[role], freeze) for role, freeze in roles.items()]
        self._moments: tuple[SceneMoment, ...] = ()

    @property
    def moments(self) -> tuple[SceneMoment, SceneMoment]:
        """The previous step's, or else the first; and the latest."""
        return self._moments[0], self._moments[-1]

    def record(self, step: int) -> None:
        """The frame must be up to date."""
        scene, transforms = self._frame.scene, self._frame.transforms
        capacity = scene.store.capacity
        runs = [runs for table in scene.tables for runs in table.pose_runs()]
        flat = self._frame.windows if "canvas" in scene.keys.spaces_2d.get() else ()
        views = [view.settings for window in flat for view in window.views.get()]
        cameras, rows, shapes = (freezer.frozen() for freezer in self._freezers)
        now = SceneMoment(
            step,
            scene.time.get(),
            scene.store.entity_at.copy(),
            transforms.bases.copy(),
            transforms.origins.copy(),
            cameras,
            rows,
            shapes,
            tuple(PoseRuns(grown(one.spans, capacity).copy(), one.values.copy()) for one in runs),
            {view: view.camera_state_2d() for view in views},
        )
        earlier = [one for one in self._moments if one.step != step]
        self._moments = (*(earlier[-1:] or self._moments[:1]), now)


class _Freezer:
    """It runs Python only for the components that have changed."""

    def __init__(self, index: AssetIndex, freeze: Any) -> None:
        self._index, self._freeze, self._changed = index, freeze, index.changed.reader()
        self._values: dict[int, Any] | None = None

    def frozen(self) -> Frozen:
        values, self._values = self._values, None  # If this is cut short, the next starts afresh.
        links, components = self._changed.take().tolist(), self._index.components
        if values is None:
            values, links = {}, self._index.numbers()
        if links:
            values = values | {
                link: components[link] and self._freeze(components[link])
                for link in links
                if link < len(components)
            }
        self._values = values
        return Frozen(self._index.of.copy(), values)


def _rows(instances: Any) -> dict[str, Array | None] | None:
    names = "positions", "rotations", "scales"
    return None if instances.feed else {name: instances.part.lend(name) for name in names}


def _shape(drawable: Any) -> tuple[Mesh, Array | None] | None:
    plain = isinstance(drawable, Mesh) and not drawable.steps
    return (drawable, drawable.geometry.lend("positions")) if plain else None
