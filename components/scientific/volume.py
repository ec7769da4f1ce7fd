"""Volumes: grids of voxels, sliced on any plane, or ray-cast."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.cutting import cut_box
from ecsgl.components.scientific.palette import Palette, Range, as_palette
from ecsgl.components.spatial.view_state import DEFAULT_PLANE, State
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief
from ecsgl.core.limits import Limits
from ecsgl.core.schema import declared
from ecsgl.ecs.encoding import PLAIN, exact
from ecsgl.ecs.parts import Array
from ecsgl.ecs.steps import Samples, Steps
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg
from ecsgl.maths.rows import read_only


class Voxels(Samples):
    kind = "image"
    axes = 3

    @property
    def has_gaps(self) -> bool:
        return self.values.ndim == 3 and super().has_gaps

    def encode(self, name: str, rows: Array) -> Array:
        # Floats, since drivers may round what they interpolate between integers.
        if rows.itemsize == 1 and self.encodings == (PLAIN,):
            return rows.astype(np.float16, order="C")
        if rows.ndim == 4:  # In a colour, what is not finite is black.
            rows = np.nan_to_num(rows, posinf=0, neginf=0)
        return super().encode(name, rows)


TIE = 0.001  # Of a voxel. A place between two is in the second, whatever rounding does to it.


def _as_affine(label: str, value: Any) -> Array:
    matrix = np.eye(4) if value is None else checks.numbers(label, value).astype(float)
    if matrix.shape == (3, 4):
        matrix = np.vstack([matrix, (0, 0, 0, 1)])
    if matrix.shape != (4, 4) or not np.allclose(matrix[3], (0, 0, 0, 1)):
        raise BadValueError(
            f"{label} must be 4x4, and end in the row 0 0 0 1: {brief(value)}. For the spacing of "
            "voxels, give np.diag([dx, dy, dz, 1])."
        )
    if np.linalg.matrix_rank(checks.all_finite(label, matrix)[:3, :3]) < 3:
        raise BadValueError(
            f"{label} is singular: it flattens the voxels. Its first three columns are the steps "
            f"along i, j and k, and must be independent: {brief(matrix[:3, :3].tolist())}."
        )
    return read_only(matrix)


def _as_volume_palette(label: str, value: Any) -> Palette:
    palette = as_palette(label, value)
    if palette.channels != 1:
        raise BadValueError(f"{label} must be one-dimensional: a voxel has one value.")
    return palette


def _as_level(label: str, value: Any) -> float:
    checks.finite(label, value)
    return exact(value)


def _as_voxels(value: Any, *, rgb: bool) -> tuple[Array, bool]:
    """With time first; and whether it has a time axis of its own."""
    checks.not_a_path("Volume.voxels", value, "ecsgl.load_volume")
    if getattr(getattr(value, "dtype", None), "names", None) in (tuple("RGB"), tuple("RGBA")):
        value, rgb = np.stack([value[name] for name in value.dtype.names], axis=-1), True
    array = (checks.numbers if rgb else checks.measurements)("Volume.voxels", value)
    if rgb and not (array.ndim in (4, 5) and array.size and array.shape[-1] in (3, 4)):
        raise BadValueError(
            "With rgb=True, Volume.voxels must have shape (i, j, k, 3 or 4) or (i, j, k, times, 3 "
            f"or 4), not {array.shape}. For one number in each voxel, let rgb be False."
        )
    if array.ndim - rgb not in (3, 4) or not array.size:
        raise BadValueError(
            f"Volume.voxels must have shape (i, j, k) or (i, j, k, times), not {array.shape}. "
            "Colours need rgb=True."
        )
    if rgb and array.dtype.kind == "b":
        array = array * np.uint8(255)
    timed = array.ndim - rgb == 4
    return np.moveaxis(array, 3, 0) if timed else array[None], timed


class Volume(Drawable):
    """`voxels[i, j, k]` or `voxels[i, j, k, t]`, whose centres `affine` maps to the world.

    In slice mode it is sampled on the GPU, so moving the plane uploads no voxels. In 3D it is
    ray-cast: `rendering="composite"` gathers colour, with `density` as the opacity of one voxel at
    the top of the `palette`'s range; `"maximum"` shows the greatest value on each ray; and
    `"isosurface"` shows where the values cross `level`, which is drawn as a mesh would be.
    With `rgb`, a last axis of 3 or 4 holds each voxel's colour.
    `filter` is "linear" or "nearest". `anatomical` says that +X is the subject's right, +Y anterior
    and +Z superior, as in a NIfTI file: a view that faces a slice of it then stands it upright.
    """

    depends_on = ("mode",)
    only_on_plane = True
    affine = Setting(_as_affine, None, "geometry")
    palette = Setting(_as_volume_palette, None, "palette")
    filter = Setting(checks.choice("linear", "nearest"), "linear", "sampler")
    rendering = Setting(
        checks.choice("composite", "maximum", "isosurface"), "composite", "material"
    )
    level = Setting(checks.optional(_as_level), None, "material")
    density = Setting(checks.fraction, 0.2, "material")
    anatomical = Setting(checks.flag, False, "geometry")

    def __init__(
        self,
        voxels: Any,
        affine: Any = None,
        *,
        palette: Any = "gray",
        filter: str = "linear",
        rendering: str = "composite",
        density: float = 0.2,
        level: float | None = None,
        rgb: bool = False,
        anatomical: bool = False,
    ) -> None:
        self._steps = Steps(Voxels)
        self.affine, self.palette = affine, palette
        self._assign(filter=filter, rendering=rendering, density=density, level=level)
        self._assign(anatomical=anatomical)
        self._fill(voxels, rgb)

    @property
    @declared
    def voxels(self) -> Array:
        whole: Array = self._steps.whole
        return np.moveaxis(whole, 0, 3) if self._steps.timed else whole

    @voxels.setter
    def voxels(self, value: Any) -> None:
        self._fill(value, self.rgb)

    @property
    @declared
    def rgb(self) -> bool:
        """Whether the last axis of `voxels` holds sRGB colours, with or without alpha."""
        return self._steps.at(0).values.ndim == 4

    @rgb.setter
    def rgb(self, value: bool) -> None:
        self._fill(self.voxels, value)

    @property
    def steps(self) -> Steps[Voxels]:
        """One entry for each time that it has voxels for."""
        return self._steps

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one step."""
        return self._steps.at(0).values.shape[:3]

    @property
    def value_range(self) -> Range:
        """The least and the greatest finite value, over all times. Of colours, black and white."""
        if self.rgb:
            dtype = self._steps.at(0).values.dtype
            return 0, 1 if dtype.kind == "f" else 65535 if dtype == np.uint16 else 255
        return self._steps.ranges[0]

    @property
    def corners(self) -> linalg.Floats:
        """Of the box that the voxels fill, which reaches half a voxel past their centres."""
        return linalg.transform_points(self.affine[:3], linalg.CORNERS * self.shape - 0.5)

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        return linalg.box_of(self.corners)

    @property
    def to_texture(self) -> linalg.Floats:
        """The 4x4 matrix from the world to (i, j, k) scaled to run from 0 to 1 across the box."""
        matrix = np.linalg.inv(self.affine)
        matrix[:3, 3] += 0.5
        matrix[:3] /= np.array(self.shape)[:, None]
        return matrix

    def voxel_at(self, position: Any) -> tuple[int, int, int] | None:
        """The voxel that holds a position; None if it lies outside."""
        scaled = linalg.transform_points(
            self.to_texture[:3], checks.numbers("position", position, (3,))[None]
        )[0]
        if not (abs(scaled - 0.5) <= 0.501).all():
            return None
        last = np.subtract(self.shape, 1)
        i, j, k = np.clip(scaled * self.shape + TIE, 0, last).astype(int).tolist()
        return i, j, k

    def edit(self, region: Any = None, *, time: int = 0) -> AbstractContextManager[Array]:
        """A writable copy of one step, or of a region of it, stored when the block ends."""
        commit = partial(self._commit, "image")
        return self._steps.edit(time, "The region to edit", region, self._check_values, commit)

    def build(self, state: State) -> Drawable:
        if state.mode == "slice":
            return _Section(self)
        cube = Mesh.cube()
        faces: Any = cube.faces
        corners = linalg.transform_points(
            self.affine[:3], (cube.positions + 0.5) * self.shape - 0.5
        )
        return Mesh(corners, faces[:, :: 1 if np.linalg.det(self.affine) > 0 else -1])

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        return super()._pieces(replace(walk, volume=self, ray_cast=walk.state.mode == "3d"))

    def _fill(self, voxels: Any, rgb: Any) -> None:
        array, timed = _as_voxels(voxels, rgb=checks.flag("Volume.rgb", rgb))
        for limits in self._limits():
            limits.check("A Volume", array.shape[1:4])
        stored = np.uint8 if array.dtype.kind == "b" else array.dtype.newbyteorder("=")
        wide = array.dtype.kind == "f" and array.itemsize > 8
        array = array.astype(float if wide else stored, order="C")
        self._check_values([array])
        self._commit("image", lambda: self._steps.assign(array, timed=timed))

    def _check_values(self, steps: list[Array]) -> None:
        """Against its own palette, and those of the overlays that show it."""
        for user in (self, *self._live_watchers()):
            if user is self or getattr(user, "source", None) is self:
                getattr(user, "palette", self.palette).check_values(steps)

    def _colored_by(self, palette: Palette) -> list[Array]:
        return self._steps.arrays

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if name == "palette":
            value.check_values(self._steps.arrays)
        super()._store(name, value, old, part)

    def _check_size(self, limits: Limits) -> None:
        limits.check("A Volume", self.shape)

    def _restore(self, values: dict[str, Any]) -> None:
        given = {name: values.pop(name) for name in ("affine", "palette", "rgb") if name in values}
        Volume.__init__(self, values.pop("voxels", None), **given)
        super()._restore(values)

    def __copy__(self) -> Volume:
        return self._copy_with(_steps=self._steps.copy())

    def __repr__(self) -> str:
        return f"<Volume of {'x'.join(map(str, self.voxels.shape))} voxels>"


class _Section(Drawable):
    """The polygon in which the plane meets a volume's box."""

    depends_on = ("plane",)

    def __init__(self, volume: Volume) -> None:
        self._corners = volume.corners

    def build(self, state: State) -> Mesh | None:
        polygon = cut_box(self._corners, state.plane or DEFAULT_PLANE)
        fan = [(0, corner, corner + 1) for corner in range(1, len(polygon) - 1)]
        return Mesh(polygon, fan) if fan else None
