"""Many cameras, drawn as tiles of one picture and read back together."""

from __future__ import annotations

import math
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.spatial.camera import UNPLACED, Camera
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, StateError, brief
from ecsgl.core.signals import Derived
from ecsgl.maths import linalg, poses
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows
from ecsgl.render.tiles.cameras import axes_of
from ecsgl.windows import reading
from ecsgl.windows.display import Display
from ecsgl.windows.views.viewport import pixels_of
from ecsgl.windows.window import View, as_size

if TYPE_CHECKING:
    from ecsgl.windows.truth.annotations import Annotation

MAX_SENSORS = 4096
_TALLEST = 2048  # Pixels, of a single column of tiles.


class Sensors:
    """Its `views` are like any others, but are drawn when they are read, not by `step`."""

    __slots__ = ("_grid", "_links", "_places", "_size", "_strayed", "_views", "_window", "_world")

    def __init__(self, display: Display, count: int, size: Any) -> None:
        count = checks.whole(1, MAX_SENSORS)("The count of sensors", count)
        self._size = width, height = as_size(size)
        limit = display.frame.device.max_size
        if count > (room := (limit // width) * (limit // height)):
            raise BadValueError(
                f"{count:,} sensors of {width}x{height} do not fit in one picture of "
                f"{limit}x{limit}, this device's largest: {room:,} do. "
                "Ask for fewer, or smaller ones."
            )
        # One column is the quickest to read. But a tile that is a sliver of the whole has little
        # of float32's precision, which shows in its depths.
        square = math.ceil(math.sqrt(count * height / width)) if count * height > _TALLEST else 1
        columns = max(math.ceil(count / (limit // height)), min(square, count, limit // width))
        self._grid = columns, rows = columns, math.ceil(count / columns)
        sheet = columns * width, rows * height
        self._window = window = display.add_window(sheet, "", 1, visible=False)
        cells = list(np.ndindex(columns, rows))[:count]
        self._places = places = [(c / columns, r / rows, 1 / columns, 1 / rows) for c, r in cells]
        window.view.viewport = places[0]
        self._views = (window.view, *map(window.add_view, places[1:]))
        self._world, self._links = display.frame.world, display.drawing.links
        self._strayed = Derived(self._first_stray)

    @property
    def views(self) -> tuple[View, ...]:
        """One for each camera, in the order in which `read` stacks them."""
        return self._views

    @property
    def size(self) -> tuple[int, int]:
        """Of each picture."""
        return self._size

    @property
    def poses(self) -> Floats:
        """(count, 4, 4), from each camera to the world, read-only. A camera looks down its -Z.

        Assign one for each, or one for all. They are in the world even for views with a `Parent`.
        """
        world, entities = self._world, self._entities()
        slots = world.store.slots_of(entities)
        if (unplaced := (world.transforms().origins[slots] == UNPLACED[0]).all(axis=1)).any():
            for view in compress(self._views, unplaced):
                view.controller.place()
        found = world.transforms()
        with np.errstate(all="ignore"):
            matrices = poses.joined(axes_of(found.bases[slots]).T, found.origins[slots])
        matrices.flags.writeable = False  # A write into them would be lost.
        return matrices

    @poses.setter
    def poses(self, value: Any) -> None:
        world, entities = self._world, self._entities()
        position, rotation, scale = poses.split("sensors.poses", value)
        if position.shape not in ((3,), (len(self), 3)):
            raise BadValueError(f"sensors.poses needs {len(self)} matrices, not {len(position)}.")
        if (abs(scale - 1) > poses.SLACK).any():
            raise BadValueError(f"sensors.poses cannot scale or mirror a camera: {brief(value)}.")
        if len(world.store.links["parent"]):
            position, rotation = self._within_parents(entities, position, rotation)
        with world.query(Transform, Camera) as (places, _):
            rows = places.entities.searchsorted(entities)
            places.position[rows], places.rotation[rows] = position, rotation

    def __len__(self) -> int:
        return len(self._views)

    def read(self, what: str = "color", *, refine: int | None = None) -> NDArray[Any]:
        """As `window.read`, with all the views stacked on a first axis."""
        self._check_tiles()
        picture = np.ascontiguousarray(reading.in_strips(self._window, what, self._grid[0], refine))
        return picture.reshape(-1, *self._size[::-1], *picture.shape[2:])[: len(self)]

    def annotations(self) -> list[list[Annotation]]:
        """As `window.annotations`, with a list for each view, in its own pixels."""
        self._check_tiles()
        return reading.annotate(self._window, tiles=True)

    def close(self) -> None:
        """Close all its views, and free their pictures."""
        self._window.close()

    def _entities(self) -> Rows:
        self._check_open()
        if self._links:
            for view in self._views:
                view.settle()
        self._world.sync()
        return np.fromiter(map(attrgetter("tile.settings.tag.entity"), self._views), np.intp)

    def _within_parents(
        self, entities: Rows, position: Floats, rotation: Floats
    ) -> tuple[Floats, Floats]:
        found = self._world.transforms()
        spaces = found.to_parents(self._world.store.slots_of(entities))
        if not np.isfinite(spaces).all():
            raise StateError("A sensor's parent is scaled flat, so no pose in the world suits it.")
        axes = spaces[..., :3] @ linalg.rotation_matrices(rotation.reshape(-1, 4))
        turns = linalg.matrix_quaternions(axes_of(axes).T)
        return linalg.transform_points(spaces, position[..., None, :])[:, 0], turns

    def _check_open(self) -> None:
        if self._window.closed:
            raise StateError(
                "These sensors were closed. While their app is open, add_sensors() makes others."
            )

    def _check_tiles(self) -> None:
        self._check_open()
        self._window.lay_out()
        if (index := self._strayed.get()) is not None:
            if self._views[index].closed:
                raise StateError(f"sensors.views[{index}] was closed. Call add_sensors() again.")
            raise StateError(
                f"sensors.views[{index}] has left its tile. Set its viewport back to "
                f"{self._places[index]}; for pictures of another size, call add_sensors() again."
            )

    def _first_stray(self) -> int | None:
        for index, (view, place) in enumerate(zip(self._views, self._places, strict=True)):
            if view.tile.settings.rect.get() != pixels_of(place, self._window.targets.size.get()):
                return index
        return None
