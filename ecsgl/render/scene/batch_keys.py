"""Batch keys: entities with equal keys can be one instanced draw."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.components.material.material_key import SOLID_MODES, MaterialKey
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.drawable import Compound, Drawable
from ecsgl.components.mesh.lod import MAX_LEVELS, Lod
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.view_state import State
from ecsgl.components.two_d.spaces import CANVAS, LAYERS, ORIGIN, Hud, Label, Parallax, Space2D
from ecsgl.core.errors import EcsglError
from ecsgl.core.memory.refcounts import Interner, RefCounts
from ecsgl.core.signals import RowSignal, Value
from ecsgl.maths.rows import NO_ROWS, Rows, distinct, grown, unique_columns
from ecsgl.render.scene.tracked_array import TrackedArray
from ecsgl.world.asset_index import AssetIndex

if TYPE_CHECKING:
    from ecsgl.components.mesh.instances import Instances
    from ecsgl.components.scientific.overlays import Overlays
    from ecsgl.components.spatial.billboard import Billboard

SPACES = ("", *LAYERS)  # The 3D scene, then the 2D spaces from the bottom up.
FAINT = 2  # More than half faded: what is solid no longer hides what is behind it.
_HUD = Hud()
_PARALLAX = Parallax()


class BatchKey(NamedTuple):
    """What each of an entity's components adds to its key, then what its own numbers decide."""

    drawable: Drawable
    material: MaterialKey
    table: tuple[tuple[Material, MaterialKey], ...] | None
    texture: Map | None
    overlays: Overlays | None
    instances: Instances | None
    billboard: Billboard | None
    state: State | None
    space: Space2D | None  # None if it is 3D.
    mirrored: bool
    faded: int  # By its tint: 0, 1, or FAINT.
    shape: tuple[str, Any] | None = None  # If a feature's component is drawn: its role and key.

    @property
    def reach(self) -> float:
        """How far its shaders may move a vertex."""
        return max(key.reach for _, key in self.table) if self.table else self.material.reach

    @property
    def casts(self) -> bool:
        """False if it certainly casts no shadow. Other drawables may bring their own materials."""
        own, material = self.drawable, self.material
        shapes = [level for level, _ in own.levels] if isinstance(own, Lod) else [own]
        one_material = not self.table and all(isinstance(shape, Mesh) for shape in shapes)
        return (material.casts_shadows and material.alpha_mode != "additive") or not one_material


class DrawnComponent(NamedTuple):
    """A feature's component that is drawn without being a `Drawable`."""

    role: str
    key: Callable[[Any], Hashable]  # Those with equal keys are drawn together,
    drawable: Drawable  # as this.
    planar: bool
    # Types of drawable that it draws too, under the key True, unless it refuses the rest of an
    # entity's batch key. Its table gives their boxes, and an edit of one changes no key.
    claims: frozenset[type] = frozenset()
    accepts: Callable[[BatchKey], bool] = bool


def _space_key(space: Space2D) -> Space2D:
    """A label's offset and a parallax factor are in a table."""
    if isinstance(space, Label):
        return space.at(ORIGIN)
    return _PARALLAX if type(space) is Parallax else space


def _drawable_key(claims: Mapping[type, DrawnComponent], drawable: Drawable) -> tuple[Any, ...]:
    if shape := claims.get(type(drawable)):
        return shape.drawable, shape.planar, shape
    try:
        return drawable.batch_key, drawable.default_space or drawable.planar
    except (EcsglError, RecursionError):  # These come again when it is drawn, and name its entity.
        return drawable, False


_ROLES = BatchKey._fields[:-3]


class RoleKeys:
    """Numbers the distinct keys among the components of one role."""

    def __init__(self, index: AssetIndex, key: Callable[[Any], Hashable], default: Any) -> None:
        """`default` is the key of an entity that has no such component."""
        self.index, self._key = index, key
        self.numbers: Interner[Hashable] = Interner()
        self.of_link = np.array([0 if default is None else self.numbers.hold(default)], np.int32)

    def update(self, changed: list[int]) -> Rows:
        """Ask some components again. Returns the slots of those whose keys differ."""
        self.of_link = grown(self.of_link, len(self.index.components))
        old = self.of_link[changed].tolist()
        components = map(self.index.components.__getitem__, changed)
        new = [0 if one is None else self.numbers.hold(self._key(one)) for one in components]
        self.of_link[changed] = new
        for number in old:  # Only now, so that a number cannot stand for two keys.
            self.numbers.release(number)
        pairs = zip(changed, old, new, strict=True)
        return self.index.users_of([link for link, was, now in pairs if was != now])


class BatchKeys:
    """Numbers the keys in use. `of` has each slot's number, or 0 if it is not drawn."""

    def __init__(self, indices: Mapping[str, AssetIndex]) -> None:
        self._indices = indices
        self._shapes: list[DrawnComponent] = []
        self._claims: dict[type, DrawnComponent] = {}
        self._claimants: dict[type, int] = {}  # Each shape's number, from 1.
        keys: dict[str, Callable[[Any], Hashable]] = dict.fromkeys(_ROLES, attrgetter("batch_key"))
        keys |= {"drawable": partial(_drawable_key, self._claims), "space": _space_key}
        keys["billboard"] = lambda billboard: billboard
        self.roles = {
            role: RoleKeys(indices[role], key, NEUTRAL.batch_key if role == "material" else None)
            for role, key in keys.items()
        }
        self.of = TrackedArray(np.zeros(0, np.int32))
        self.mirrored = np.zeros(0, bool)
        self.refused = np.zeros(
            0, bool
        )  # By slot: its drawable is claimed, but is drawn as itself.
        self._claimed = np.zeros(1, np.int64)  # By link: the shape that claims it, from 1.
        # By number. They last as long as it does, so reading `of` covers them.
        self.reach, self.casts, self.space = np.zeros(1), np.zeros(1, bool), np.zeros(1, np.int8)
        self.sizes = np.zeros((1, MAX_LEVELS), np.float32)  # The least of each level of detail.
        self.least_size, self.own_state = np.zeros(1, np.float32), np.zeros(1, bool)
        self.has_levels = self.has_wild = False  # Whether any has sizes, or a reach without end.
        self.spaces_2d = Value[tuple[str, ...]](())  # Those in use.
        self._spaces = RefCounts[int]()
        self._numbers: Interner[BatchKey] = Interner()
        self._freed = RowSignal()

    def __getitem__(self, number: int) -> BatchKey:
        self._freed.track_row(number)
        return self._numbers.keys[number]  # type: ignore[no-any-return]

    def __len__(self) -> int:
        """One more than the highest number."""
        return len(self._numbers.keys)

    def at(self, slot: int) -> BatchKey:
        return self[int(self.of[slot])]

    def add_shape(self, shape: DrawnComponent) -> None:
        """Before any component that it draws has a key."""
        self._shapes.append(shape)
        self.roles[shape.role] = RoleKeys(self._indices[shape.role], shape.key, None)
        self._claims |= dict.fromkeys(shape.claims, shape)
        self._claimants |= dict.fromkeys(shape.claims, len(self._shapes))

    def reserve(self, capacity: int) -> None:
        self.of.reserve(capacity)
        self.mirrored, self.refused = grown(self.mirrored, capacity), grown(self.refused, capacity)

    def sift(self, links: Rows) -> tuple[Rows, Rows]:
        """Of changed drawables, those whose keys may differ; and the slots that are refused any."""
        index = self.roles["drawable"].index
        now = index.by_type(links, self._claimants)
        self._claimed = grown(self._claimed, len(index.components))
        edited = (self._claimed[links] == now) & (now != 0)
        self._claimed[links] = now
        if not (edited.any() and self.refused.any()):
            return links[~edited], NO_ROWS
        users = distinct(index.users_of(links[edited].tolist()))
        return links[~edited], users[self.refused[users]]

    def has_shape(self, slots: Rows) -> NDArray[np.bool_]:
        roles = ["drawable", *(shape.role for shape in self._shapes)]
        found: NDArray[np.bool_] = np.any([self.roles[r].index.of[slots] for r in roles], axis=0)
        return found

    def assign(
        self,
        slots: Rows,
        shown: NDArray[np.bool_],
        alphas: NDArray[np.float32],
        spaces: NDArray[np.int32],
    ) -> Rows:
        """Give slots their keys; those not `shown` get none. Returns those whose keys differ.

        `spaces` has the link that each slot inherits.
        """
        drawn = slots[shown]
        varying: dict[int, NDArray[Any]] = {
            place: role.of_link.take(spaces[shown] if name == "space" else role.index.of[drawn])
            for place, (name, role) in enumerate(self.roles.items())
            if len(role.index)
        }
        faded = np.add(alphas < 1, alphas < 0.5, dtype=np.int8)
        varying |= {-2: self.mirrored[drawn], -1: faded[shown]}
        keys, which, counts = self._distinct(varying)
        self.refused[slots] = False
        if None in keys:
            self.refused[drawn] = refused = np.array([key is None for key in keys])[which]
            varying[-3] = self.roles["drawable"].index.of[drawn] * refused
            keys, which, counts = self._distinct(varying)
        numbers = list(map(self._hold, keys, counts))
        old, new = self.of.raw[slots], np.zeros(len(slots), np.int32)
        new[shown] = np.array(numbers, np.int32)[which]
        for (number,), count in zip(*unique_columns([old])[::2], strict=True):
            if self._numbers.release(number, count):
                self._spaces.release(self.space[number])
                self.reach[number] = self.sizes[number] = 0
                self._freed.notify_row(number)
        self.spaces_2d.set(tuple(SPACES[number] for number in sorted(self._spaces) if number))
        self.has_levels, self.has_wild = bool(self.sizes.any()), bool(np.isinf(self.reach).any())
        return self.of.write(slots, new)

    def _distinct(self, varying: dict[int, NDArray[Any]]) -> tuple[list[Any], Rows, list[int]]:
        """As `unique_columns`, with the key of each code."""
        # Each role's number, the link of a refused drawable, and two flags. A role that no one
        # plays has its default throughout.
        code = [int(role.of_link[0]) for role in self.roles.values()] + [0, False, False]
        codes, which, counts = unique_columns(list(varying.values()))
        keys = []
        for values in codes:
            for place, value in zip(varying, values, strict=True):
                code[place] = value
            keys.append(self._key(code))
        return keys, which, counts

    def _hold(self, key: BatchKey, times: int) -> int:
        known = len(self._numbers.numbers)
        number = self._numbers.hold(key, times)
        if len(self._numbers.numbers) == known:
            return number
        if number >= len(self.reach):
            for name in ("reach", "casts", "space", "sizes", "least_size", "own_state"):
                setattr(self, name, grown(getattr(self, name), len(self)))
        self.space[number] = space = SPACES.index(key.space.layer) if key.space else 0
        self._spaces.hold(space)
        self.reach[number], self.casts[number] = key.reach, key.casts
        self.own_state[number] = key.state is not None
        sizes = [size for _, size in key.drawable.levels] if isinstance(key.drawable, Lod) else ()
        self.sizes[number, : len(sizes)], self.least_size[number] = sizes, min(sizes, default=0)
        return number

    def _key(self, code: list[Any]) -> BatchKey | None:
        """None if the shape that claims its drawable refuses it."""
        roles = zip(self.roles.values(), code, strict=False)
        first, *rest = [role.numbers.keys[number] for role, number in roles]
        if code[-3]:
            first = _drawable_key({}, self.roles["drawable"].index.components[code[-3]])
        (drawable, planar, *claimant), count = first or (None, False), len(_ROLES) - 1
        shape = (claimant[0].role, True) if claimant else None
        for other, value in zip(self._shapes, rest[count:], strict=True):
            if value is not None:
                drawable, planar, shape = other.drawable, other.planar, (other.role, value)
        key = BatchKey._make([drawable, *rest[:count], bool(code[-2]), int(code[-1]), shape])
        if claimant and not claimant[0].accepts(key):
            return None
        if not (planar or key.space):
            blends = key.material.alpha_mode not in SOLID_MODES and not key.table
            alike = key.faded == FAINT and blends and isinstance(drawable, Mesh)
            return key._replace(faded=1) if alike else key
        # All that is 2D is blended and has two sides, so less keeps such entities apart.
        material = key.material
        if material.alpha_mode == "blend":
            material = material._replace(alpha_mode="auto")
        space = planar if isinstance(planar, Space2D) else key.space or CANVAS
        space = _HUD if shape and isinstance(space, Hud) else space  # Only meshes go by the anchor.
        # Only a polyline, alone or among others, is drawn in another way if it is translucent.
        faded = bool(key.faded) or key.material.alpha_mode in ("blend", "oit")
        faded &= getattr(drawable, "crosses", isinstance(drawable, Compound))
        return key._replace(material=material, space=space, mirrored=False, faded=faded)
