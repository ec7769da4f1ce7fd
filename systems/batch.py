"""One bin as one view draws it: the leases that it holds, and its draws."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, TypeVar
from weakref import ref

from ecsgl.components.drawable import Drawable, Piece, resolve
from ecsgl.components.material import NEUTRAL
from ecsgl.components.view_state import State
from ecsgl.core import maths
from ecsgl.core.cache import Family, Lease
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.shaders.key import LightKind, ProgramKey
from ecsgl.systems.bins import Bin
from ecsgl.systems.resources import Key, Resources

T = TypeVar("T")


class Batch:
    """It remembers the revisions and the state that it was made from, and is remade if they change.

    Remaking costs little: whatever has not changed is a hit in the cache.
    """

    def __init__(
        self,
        resources: Resources,
        bin: Bin,
        state: State,
        lights: tuple[LightKind, ...],
        views: int,
    ) -> None:
        self._resources, self._bin, self._state, self._lights = resources, bin, state, lights
        self._leases: list[Lease[Key, Any]] = []
        self._revisions: list[tuple[Any, int]] = []
        self._draws: dict[str, list[Draw]] = {}
        self.recipes: list[tuple[ProgramKey, Inputs]] = []
        # The pieces are kept, since a part's GPU copy goes when the part does.
        self._pieces, self._fields = resolve(
            bin.drawable, state, resources.cache.state_memory, views
        )
        self._revisions.append((bin.drawable, bin.drawable.revision))
        try:
            for index, piece in enumerate(self._pieces):
                self._add(index, piece)
        except BaseException:
            self.release()
            raise

    @property
    def box(self) -> maths.Box | None:
        return maths.union([piece.mesh.bounds for piece in self._pieces])

    def is_current(self, state: State, lights: tuple[LightKind, ...]) -> bool:
        return (
            all(source.revision == revision for source, revision in self._revisions)
            and (
                state == self._state
                or all(getattr(state, f) == getattr(self._state, f) for f in self._fields)
            )
            and (lights == self._lights or not any(key.lit for key, _ in self.recipes))
        )

    def draws(self, output: str) -> list[Draw]:
        """A draw for each recipe. Those of an output are made when it is first asked for."""
        if output not in self._draws:
            programs = [
                self._hold(self._resources.program(replace(key, output=output)))
                for key, _ in self.recipes
            ]
            self._draws[output] = [
                Draw(self._resources.device, program, inputs)
                for program, (_, inputs) in zip(programs, self.recipes, strict=True)
            ]
        return self._draws[output]

    def release(self) -> None:
        for draws in self._draws.values():
            for draw in draws:
                draw.release()
        for lease in self._leases:
            lease.release()
        self._draws, self._leases = {}, []

    def _hold(self, lease: Lease[Key, T]) -> T:
        self._leases.append(lease)
        return lease.value

    def _add(self, index: int, piece: Piece) -> None:
        geometry, texcoords = piece.mesh.parts
        if not len(geometry.arrays.get("faces", geometry.arrays["positions"])):
            return
        bin, resources = self._bin, self._resources
        style = bin.material or NEUTRAL.look
        color_map = bin.texture or dict(style.maps).get("color")
        if "uvs" not in texcoords.arrays:
            color_map = None
        translucent_map = color_map is not None and color_map.image.translucent
        translucent = bin.faded or texcoords.translucent or translucent_map
        blended = style.alpha_mode == "blend" or (style.alpha_mode == "auto" and translucent)
        key = ProgramKey(
            corners=geometry.corners,
            lit=style.lit and "normals" in geometry.for_gpu(),
            double_sided=style.double_sided,
            blended=blended,
            vertex_colors="colors" in texcoords.arrays,
            color_map=color_map is not None,
            lights=self._lights,
        )
        parts = [geometry, texcoords] if key.vertex_colors or key.color_map else [geometry]
        arrays = [
            self._hold(resources.arrays(part, _family(bin.drawable, piece, (index, part.kind))))
            for part in parts
        ]
        textures = {}
        if color_map is not None:
            image, filter, wrap = color_map
            self._revisions.append((image, image.revision))
            if wrap == "auto":
                wrap = "repeat" if texcoords.tiles else "clamp"
            textures["color_map"] = (
                self._hold(resources.image(image, premultiply=blended and translucent_map)),
                self._hold(resources.sampler(filter, wrap)),
            )
        pipeline = Pipeline(blended, cull=not style.double_sided, mirrored=bin.mirrored)
        self.recipes.append((key, Inputs(geometry.corners, arrays, pipeline, textures)))


def _family(root: Drawable, piece: Piece, part: Hashable) -> Family | None:
    """A part that depends on the view state is one of its drawable's variants."""
    if not piece.walk.fields:
        return None
    return Family((ref(root), part), piece.walk.own_memory)
