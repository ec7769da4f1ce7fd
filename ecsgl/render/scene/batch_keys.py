"""Which entities can be drawn together: those whose components have equal looks."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Map, Texture
from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.instances import Instances
from ecsgl.components.mesh.lod import MAX_LEVELS, Lod
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.scientific.overlays import Overlays
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.spaces import CANVAS, LAYERS, Space
from ecsgl.components.two_d.tile_map import UNIT_SQUARE
from ecsgl.core.refcounts import Interner
from ecsgl.maths.rows import NO_ROWS, Rows, grown, unique_columns
from ecsgl.render.features.two_d import atlas
from ecsgl.world.asset_index import AssetIndex


class BatchKey(NamedTuple):
    """The look of each role, then what the entity's own numbers decide."""

    drawable: Drawable
    material: MaterialKey
    table: tuple[tuple[Material, MaterialKey], ...] | None
    texture: Map | None
    overlays: Overlays | None
    instances: Instances | None
    state: State | None
    sprite: Map | bool | None  # True if its image goes in the atlas.
    space: Space | None  # None if it is 3D.
    mirrored: bool
    faded: bool

    @property
    def reach(self) -> float:
        """How far its shaders may move a vertex. Instances may be anywhere."""
        if self.instances:
            return math.inf
        return max(style.reach for _, style in self.table) if self.table else self.material.reach

    @property
    def casts(self) -> bool:
        """False if it certainly casts no shadow. Other drawables may bring their own materials."""
        one_material = not self.table and isinstance(self.drawable, Mesh)
        return self.material.casts_shadows or not one_material


ROLES = BatchKey._fields[:-2]
LAYER_NUMBERS = {name: number for number, name in enumerate(("", *LAYERS))}


def _sprite_look(texture: Texture) -> Map | bool:
    look = texture.batch_key
    return (
        look if isinstance(look.image, RenderTexture) or max(texture.size) > atlas.LARGEST else True
    )


def _drawable_look(drawable: Drawable) -> tuple[Hashable, bool]:
    try:
        return drawable.batch_key, drawable.planar
    except Exception:  # It comes from a user's `build`, and is raised when that is drawn.
        return drawable, False


_DEFAULTS = {"material": NEUTRAL.batch_key}
_LOOKS: dict[str, Callable[[Any], Hashable]] = {
    "drawable": _drawable_look,
    "sprite": _sprite_look,
    "space": lambda space: space,
}


class Looks:
    """Numbers the distinct looks among the components of one role."""

    def __init__(
        self, links: AssetIndex, default: Hashable, look: Callable[[Any], Hashable]
    ) -> None:
        """`default` is the look of an entity that has no such component."""
        self.links, self._look = links, look
        self.numbers: Interner[Hashable] = Interner()
        self.of_link = np.array([0 if default is None else self.numbers.hold(default)], np.int32)

    def update(self, changed: list[int]) -> Rows:
        """Look again at some components. Returns the slots of those that look different."""
        self.of_link = grown(self.of_link, len(self.links.components))
        old = self.of_link[changed].tolist()
        components = map(self.links.components.__getitem__, changed)
        new = [0 if one is None else self.numbers.hold(self._look(one)) for one in components]
        self.of_link[changed] = new
        for number in old:  # Only now, so that a number cannot stand for two looks.
            self.numbers.release(number)
        pairs = zip(changed, old, new, strict=True)
        return self.links.users_of([link for link, was, now in pairs if was != now])


class BatchKeys:
    def __init__(self, links: Mapping[str, AssetIndex]) -> None:
        self.looks = {
            role: Looks(links[role], _DEFAULTS.get(role), _LOOKS.get(role, attrgetter("batch_key")))
            for role in ROLES
        }
        self.of = np.zeros(0, np.int32)  # By slot. 0: not drawn.
        self.mirrored = np.zeros(0, bool)
        # By bin: `BatchKey.reach`, `BatchKey.casts`, and the least size of each level of detail.
        self.reach, self.casts = np.zeros(1), np.zeros(1, bool)
        self.sizes = np.zeros((1, MAX_LEVELS), np.float32)
        self.least_size = np.zeros(1, np.float32)
        self.layer = np.zeros(1, np.int8)  # One of LAYER_NUMBERS.
        self._bins_in_layer = [0] * len(LAYER_NUMBERS)  # Not kept for the first.
        self.layers_in_use: set[str] = set()
        self.has_levels = self.has_wild = False  # Whether any has sizes, or a reach without end.
        self._numbers: Interner[BatchKey] = Interner()
        self._drawn: Rows | None = NO_ROWS

    def __getitem__(self, number: int) -> BatchKey:
        return self._numbers.keys[number]  # type: ignore[no-any-return]

    def __len__(self) -> int:
        """One more than the highest number."""
        return len(self._numbers.keys)

    @property
    def drawn(self) -> Rows:
        """The slots that are in a bin."""
        if self._drawn is None:
            self._drawn = (self.of != 0).nonzero()[0]
        return self._drawn

    def reserve(self, capacity: int) -> None:
        self.of, self.mirrored = grown(self.of, capacity), grown(self.mirrored, capacity)

    def assign(
        self,
        slots: Rows,
        shown: NDArray[np.bool_],
        faded: NDArray[np.bool_],
        spaces: NDArray[np.int32],
    ) -> bool:
        """Sort slots into bins; those not `shown` go in none. True if any has changed its bin.

        `spaces` has the link that each slot inherits.
        """
        drawn = slots[shown]
        # Each role's look, then two flags. A role that no one plays has its default throughout.
        code = [int(looks.of_link[0]) for looks in self.looks.values()] + [False, False]
        varying: dict[int, NDArray[Any]] = {
            place: looks.of_link.take(spaces[shown] if role == "space" else looks.links.of[drawn])
            for place, (role, looks) in enumerate(self.looks.items())
            if len(looks.links)
        }
        varying |= {-2: self.mirrored[drawn], -1: faded[shown]}
        kinds, which, counts = unique_columns(list(varying.values()))
        numbers = []
        for kind, count in zip(kinds, counts, strict=True):
            for place, value in zip(varying, kind, strict=True):
                code[place] = value
            numbers.append(self._numbers.hold(self._bin(code), count))
        for number in numbers:
            self._describe(number, self[number])
        old, new = self.of[slots], np.zeros(len(slots), np.int32)
        new[shown] = np.array(numbers, np.int32)[which]
        for (number,), count in zip(*unique_columns([old])[::2], strict=True):
            if self._numbers.release(number, count):
                self._describe(number, None)
        self.of[slots] = new
        self.layers_in_use = set(compress(LAYERS, self._bins_in_layer[1:]))
        self.has_levels, self.has_wild = bool(self.sizes.any()), bool(np.isinf(self.reach).any())
        if ((old == 0) != (new == 0)).any():
            self._drawn = None
        return bool((old != new).any())

    def _describe(self, number: int, bin: BatchKey | None) -> None:
        count = len(self)
        self.reach, self.sizes = grown(self.reach, count), grown(self.sizes, count)
        self.least_size, self.casts = grown(self.least_size, count), grown(self.casts, count)
        self.layer = grown(self.layer, count)
        self._bins_in_layer[self.layer[number]] -= 1
        self.layer[number] = LAYER_NUMBERS[bin.space.layer] if bin and bin.space else 0
        self._bins_in_layer[self.layer[number]] += 1
        lod = bin.drawable.levels if bin and isinstance(bin.drawable, Lod) else ()
        sizes = [size for _, size in lod]
        self.reach[number], self.casts[number] = (bin.reach, bin.casts) if bin else (0, False)
        self.sizes[number] = [*sizes, *[0] * (MAX_LEVELS - len(sizes))]
        self.least_size[number] = min(sizes, default=0)

    def _bin(self, code: list[Any]) -> BatchKey:
        roles = zip(self.looks.values(), code, strict=False)
        first, *rest = (role.numbers.keys[number] for role, number in roles)
        drawable, planar = (UNIT_SQUARE, True) if code[ROLES.index("sprite")] else first
        bin = BatchKey._make([drawable, *rest, *map(bool, code[-2:])])
        if not (planar or bin.space):
            return bin
        # All that is 2D is blended and has two sides, so less keeps such entities apart.
        material = bin.material
        if material.alpha_mode == "blend":
            material = material._replace(alpha_mode="auto")
        space = bin.space or CANVAS
        return bin._replace(material=material, space=space, mirrored=False, faded=False)
