"""Drawables: components that have a shape, and how they resolve to meshes in a view."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, cast

from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.mesh.mesh_checks import check_value_count
from ecsgl.components.spatial.view_state import State, ViewState
from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError, BadTypeError, BadValueError, brief, suggest
from ecsgl.core.memory.cache import STATE_MEMORY
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.maths import linalg
from ecsgl.maths.rows import read_only

if TYPE_CHECKING:
    from ecsgl.components.mesh.arrays import Arrays
    from ecsgl.components.scientific.cutting import Cut

# These are built on `Drawable`, so to import them would make a circle.
Mesh: TypeAlias = Any
Overlay: TypeAlias = Any
Overlays: TypeAlias = Any
Volume: TypeAlias = Any

MAX_NESTING = 64


def _as_box(label: str, value: Any) -> linalg.Box:
    label = label.replace("_box", "bounds")
    return read_only(checks.all_finite(label, checks.numbers(label, value, (2, 3))).astype(float))


class Drawable(Tracked):
    """A component with a shape. Subclass it, and return meshes or other drawables from `build`.

    Its attributes are tracked: assigning one, or editing an asset that one holds, builds again.
    `depends_on` names the view state's fields that `build` reads. `state_memory` overrides the
    cache's.
    """

    _elsewhere: ClassVar = {"color": "Give its entity a Tint(color)."}
    role = "drawable"
    own_part = "geometry"
    state_memory = Setting(checks.optional(checks.count), None, "state_memory")
    depends_on: tuple[str, ...] = ()  # The fields of the view state that `build` reads.
    _box = Setting(checks.optional(_as_box), None, "geometry")  # `bounds`, if that was assigned.
    only_on_plane = False  # Whether slice mode shows nothing of it unless the plane meets it.
    default_space: Any = None  # The 2D space that it is always in, if there is one.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        fields = cls.depends_on
        if not isinstance(fields, property):
            names = checks.several(checks.choice(*State._fields))
            cls.depends_on = names(f"{cls.__name__}.depends_on", fields)

    def build(self, state: State) -> Drawable | Iterable[Drawable] | None:
        """What to draw. It is called once for each value of the fields in `depends_on`.

        `state.plane` is in the entity's own space. In slice mode, what is returned is cut by the
        plane, unless this drawable depends on "plane": then it has seen to that itself.
        """
        raise BadTypeError(f"{type(self).__name__} needs a method build(self, state).")

    @property
    def bounds(self) -> linalg.Box | None:
        """A box, (low corner, high corner), that holds it in every view state.

        Assign it, or override the property. None means that it is not known, and then the
        entity is never culled.
        """
        if self._box is not None:
            return self._box
        if self.depends_on:
            return None
        boxes = [child.bounds for child in self._variant(State(), 1)]
        return None if any(box is None for box in boxes) else linalg.union(boxes)

    @bounds.setter
    def bounds(self, value: Any) -> None:
        self._box = value

    @property
    def planar(self) -> bool:
        """Whether it is 2D. A subclass with `depends_on` must say so itself: `planar = True`."""
        return not self.depends_on and any(child.planar for child in self._variant(State(), 1))

    def meshes(self, state: ViewState | None = None) -> list[Mesh]:
        """The meshes that are drawn for it in a view state. No GL is needed."""
        return [piece.mesh for piece in resolve(self, _values(state))[0]]

    def arrays(self, state: ViewState | None = None, overlays: Overlays | None = None) -> Arrays:
        """Its vertices, normals, faces, UVs and values in a view state. No GL is needed."""
        from ecsgl.components.mesh.arrays import Arrays

        pieces, _ = resolve(self, _values(state), overlays=overlays)
        return Arrays.joined([piece.arrays(split=len(pieces) > 1) for piece in pieces])

    @classmethod
    def combine(cls, components: tuple[Drawable, ...]) -> Drawable:
        return Compound(*components)

    def partners(self, role: str, of: Tracked | None = None) -> Iterator[Any]:
        """What is built into a drawable is no partner of its entity's components."""
        return super().partners(role) if of is None else iter(())

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        for children in self.__dict__.pop("_variants", {}).values():
            for child in children:
                child.unwatch(self)
        super().notice(watched, origin, part)

    def _variant(self, state: State, memory: int) -> tuple[Drawable, ...]:
        """What `build` gives, remembered for the latest states."""
        key = tuple(getattr(state, field) for field in self.depends_on)
        children: tuple[Drawable, ...] | None = self.__dict__.get("_variants", {}).get(key)
        if children is None:
            children = self._children(self.build(cast(State, _Declared(self, state))))
            for child in children:
                child.watch(self)
        variants = self.__dict__.setdefault("_variants", OrderedDict())
        variants[key] = children
        variants.move_to_end(key)
        while len(variants) > memory:
            variants.popitem(last=False)
        return children

    def _children(self, built: Any) -> tuple[Drawable, ...]:
        children = tuple(built) if isinstance(built, Iterable) else (built,)
        if not all(child is None or isinstance(child, Drawable) for child in children):
            raise BadTypeError(
                f"{type(self).__name__}.build returned {brief(built)}. It must return a Mesh, "
                "another drawable, a list of them, or None."
            )
        return tuple(child for child in children if child is not None)

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        inner = walk.into(self)
        for child in self._variant(walk.state, inner.capacity):
            yield from child._pieces(inner)


class Compound(Drawable):
    """Several drawables as one. They share their GPU resources with every other use of them.

    `children` are drawn with the material of its entity, unless they are `Painted`.
    """

    children = Setting(checks.several(checks.instance(Drawable)), (), "children")

    def __init__(self, *children: Drawable) -> None:
        self.children = children

    def build(self, state: State) -> tuple[Drawable, ...]:
        return self.children

    @property
    def default_space(self) -> Any:
        return next(filter(None, (child.default_space for child in self.children)), None)


@dataclass(eq=False, repr=False)
class Piece:
    """One mesh that a drawable comes down to, and the way there."""

    mesh: Mesh
    walk: Walk

    def values(self, overlay: Overlay) -> Any:
        """An overlay's values at this mesh's vertices; or at its faces, unless it is a contour."""
        part, cut = overlay.steps.at(self.walk.state.time), self.walk.cut
        if overlay.per == "face":
            faces = cut.mesh_faces if cut else self.mesh.geometry.faces
            check_value_count(len(part.values), faces, len(overlay.steps), "face")
            if cut is None:
                return part
            each = cut.faces.repeat(len(cut.start) // max(len(cut.faces), 1))
            return part.of({"values": part.values[each]})
        check_value_count(
            len(part.values),
            cut.vertices if cut else self.mesh.geometry.vertices,
            len(overlay.steps),
        )
        if cut is None:
            return part
        exact = overlay.palette.lookup.kind == "labels"
        return part.of({"values": cut.sample(part.values, nearest=exact)})

    def arrays(self, *, split: bool) -> Arrays:
        """`split` turns quads into triangles, so that they can join those of other pieces."""
        from ecsgl.components.mesh.arrays import Arrays

        mesh, walk = self.mesh, self.walk
        uvs, values, value_range = mesh.uvs, None, None
        lowest: Overlay = walk.overlays[0] if walk.overlays else None
        if lowest is not None and lowest.lengths:
            values, value_range = self.values(lowest).lend("values"), lowest.value_range
        faces = mesh.faces
        if split and mesh.geometry.corners == 4:
            faces = triangles(faces)
            if values is not None and lowest.per == "face":
                values = values.repeat(2, axis=0)
        if walk.volume is not None:
            uvs = linalg.transform_points(walk.volume.to_texture[:3], mesh.positions)
            value_range = walk.volume.value_range
        return Arrays(mesh.positions, mesh.normals, faces, uvs, values, value_range)


@dataclass(eq=False, repr=False)
class Walk:
    """What a drawable inherits from those above it."""

    state: State
    memory: int  # How many variants a drawable remembers, besides...
    views: int  # ...one for each view.
    read: set[str]  # The fields that anything in the whole walk has depended on.
    fields: frozenset[str] = frozenset()  # Those that the drawables above depend on.
    own_memory: int | None = None
    depth: int = 0
    sliced: bool = False
    cut: Cut | None = None  # If the mesh is a contour.
    volume: Volume | None = None  # If the mesh is a volume's box, or a section of that.
    ray_cast: bool = False
    figure: str = ""  # If the mesh is that of a 2D "shape", or stands for "glyphs" or "tiles"...
    subject: Drawable | None = None  # ...of this text or tile map.
    crosses: bool = False  # Whether that shape is a line that may cross itself.
    block: linalg.Box | None = None  # The room of the legend that it is part of.
    material: Material | None = None  # These three take the place of the entity's own.
    texture: Texture | None = None
    overlays: Overlays | None = None

    @property
    def capacity(self) -> int:
        return self.views + (self.memory if self.own_memory is None else self.own_memory)

    def into(self, drawable: Drawable) -> Walk:
        if self.depth == MAX_NESTING:
            raise BadValueError(
                f"{type(drawable).__name__} is nested more than {MAX_NESTING} drawables deep. "
                "Does one of them contain itself?"
            )
        self.read.update(drawable.depends_on)
        return replace(
            self,
            state=self.state._replace(mode="3d") if "plane" in drawable.depends_on else self.state,
            fields=self.fields.union(drawable.depends_on),
            own_memory=drawable.state_memory if self.own_memory is None else self.own_memory,
            depth=self.depth + 1,
        )


def resolve(
    drawable: Drawable,
    state: State,
    *,
    overlays: Overlays | None = None,
    memory: int | None = None,
    views: int = 1,
) -> tuple[list[Piece], set[str]]:
    """The meshes that a drawable is made of in a state, and the fields that they depend on."""
    state = state._replace(plane=state.cutting_plane)
    memory = STATE_MEMORY if memory is None else memory
    walk = Walk(state, memory, views, set(), sliced=state.mode == "slice", overlays=overlays)
    return list(drawable._pieces(walk)), walk.read


def _values(state: ViewState | None) -> State:
    return State() if state is None else checks.instance(ViewState)("The state", state).batch_key


class _Declared:
    """A state that shows only the declared fields: reading another would make stale pictures."""

    def __init__(self, drawable: Drawable, state: State) -> None:
        self._reader = type(drawable).__name__
        vars(self).update({field: getattr(state, field) for field in drawable.depends_on})

    def __getattr__(self, name: str) -> Any:
        if name not in State._fields:
            raise BadAttributeError(f"A view state has no {name!r}.{suggest(name, State._fields)}")
        raise BadAttributeError(
            f"{self._reader}.build reads state.{name}. Add {name!r} to its depends_on."
        )
