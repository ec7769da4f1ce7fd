"""Meshes: points, lines, triangles or quads, with what their vertices carry."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from ecsgl.components.mesh import mesh_checks, polylines, primitives
from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.geometry import DERIVED, Geometry, VertexAttributes
from ecsgl.components.mesh.mesh_checks import ATTRIBUTE
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.view_state import State
from ecsgl.core import checks
from ecsgl.core.errors import BadAttributeError, BadTypeError, BadValueError, suggest
from ecsgl.core.interrupts import completed
from ecsgl.core.schema import declared
from ecsgl.ecs.items import Items
from ecsgl.ecs.parts import Array, Region, as_region, editing
from ecsgl.ecs.tracked import Setting
from ecsgl.maths import linalg

_GEOMETRY = ("positions", "faces", "normals", "weld", "face_materials")
_NAMES = (
    "positions",
    "faces",
    "normals",
    "uvs",
    "uvs2",
    "tangents",
    "colors",
    "face_materials",
    *mesh_checks.RIGGING,
    "attributes",
)


def _array(name: str, doc: str) -> Any:
    return property(
        declared(lambda mesh: mesh._part(name).lend(name), Array | None),
        lambda mesh, value: mesh.update(**{name: value}),
        doc=doc,
    )


def _as_steps(label: str, value: Any) -> tuple[Mesh, ...]:
    steps = checks.several(checks.instance(Mesh))(label, value)
    if not steps or any(step.steps for step in steps):
        raise BadValueError(f"{label} must be one or more meshes that are not series themselves.")
    return steps


def _counts(sizes: list[tuple[int, int]]) -> dict[str, list[int]]:
    """How many of each there are, at each time."""
    return {"vertex": [size[0] for size in sizes], "face": [size[1] for size in sizes]}


class Mesh(Drawable):
    """A shape that any number of entities may share.

    Arrays are copied in and handed out read-only: change them by assignment, `update` or `edit`.
    Only the rows that differ are uploaded. Small meshes of equal content share GPU buffers.
    Numbers are kept in 32 bits, but for positions that come in 64 and lie far from the origin.

    `positions`, `normals`, `tangents`, `uvs`, `uvs2` and `colors` have a row for each vertex, and
    `faces` and `face_materials` one for each face. `joints` and `weights` are for a `Skin`, and
    `morph_positions`, `morph_normals`, `morph_tangents`, `morph_colors`, `morph_uvs` and
    `morph_uvs2` for a `Morph`. A series has its meshes in `steps`.
    """

    only_on_plane = True
    steps = Setting(_as_steps, (), "geometry")  # Empty, unless it is a series.
    positions: Array = _array("positions", "(vertices, 3); (vertices, 2) makes it 2D.")
    faces: Array | None = _array("faces", "2, 3 or 4 vertex numbers a row; None for points.")
    normals: Array | None = _array("normals", "As given, or else worked out from the faces.")
    uvs: Array | None = _array("uvs", "(vertices, 2); (0, 0) is the top left of a texture.")
    uvs2: Array | None = _array("uvs2", "A second set, for the channels whose mapping asks for it.")
    tangents: Array | None = _array("tangents", "(vertices, 4), as in glTF. If None, derived.")
    face_materials: Array | None = _array("face_materials", "Each face's number in a table.")
    colors: Array | None = _array("colors", "(vertices, 4) sRGB; they multiply the material's.")
    joints: Array | None = _array(
        "joints", "(vertices, n): the joints of a `Skin` that each follows."
    )
    weights: Array | None = _array("weights", "(vertices, n): how much it follows each of them.")
    morph_positions: Array | None = _array("morph_positions", "(vertices, targets, 3) offsets.")
    morph_normals: Array | None = _array("morph_normals", "What the targets add to the normals.")
    morph_tangents: Array | None = _array("morph_tangents", "What they add to the tangents.")
    morph_colors: Array | None = _array("morph_colors", "(vertices, targets, 4), in linear light.")
    morph_uvs: Array | None = _array("morph_uvs", "(vertices, targets, 2), added to the `uvs`.")
    morph_uvs2: Array | None = _array("morph_uvs2", "What they add to the `uvs2`.")

    def __init__(
        self,
        positions: Any,
        faces: Any = None,
        *,
        normals: Any = None,
        uvs: Any = None,
        colors: Any = None,
        attributes: Mapping[str, Any] | None = None,
        face_materials: Any = None,
        uvs2: Any = None,
        tangents: Any = None,
        joints: Any = None,
        weights: Any = None,
        morph_positions: Any = None,
        morph_normals: Any = None,
        morph_tangents: Any = None,
        morph_colors: Any = None,
        morph_uvs: Any = None,
        morph_uvs2: Any = None,
    ) -> None:
        checks.not_a_path("Mesh.positions", positions, "ecsgl.load")
        given = {"faces": faces, "normals": normals, "uvs": uvs, "colors": colors}
        given |= {"face_materials": face_materials, "uvs2": uvs2, "tangents": tangents}
        given |= {"joints": joints, "weights": weights, "morph_positions": morph_positions}
        given |= {"morph_normals": morph_normals, "morph_tangents": morph_tangents}
        given |= {"morph_colors": morph_colors, "morph_uvs": morph_uvs, "morph_uvs2": morph_uvs2}
        given |= {} if attributes is None else mesh_checks.attribute_arrays(attributes)
        given = {"positions": positions} | {k: v for k, v in given.items() if v is not None}
        arrays = {name: mesh_checks.as_array(name, value) for name, value in given.items()}
        mesh_checks.check_together(arrays, faces=True)
        self._geometry, self._texcoords = _parts(arrays)

    @classmethod
    def from_parts(cls, geometry: Geometry, texcoords: VertexAttributes) -> Self:
        mesh = cls.__new__(cls)
        vars(mesh).update(_geometry=geometry, _texcoords=texcoords)
        return mesh

    @classmethod
    def series(cls, meshes: Iterable[Mesh]) -> Self:
        """A mesh for each time, of any topology; past the end, the last holds. Edit its `steps`."""
        series = cls.__new__(cls)
        series.steps = meshes
        return series

    @classmethod
    def merge(cls, meshes: Iterable[Mesh]) -> Self:
        """One mesh of several. Where one lacks another's colours or UVs, it is white, or has 0."""
        from ecsgl.components.mesh.assembly import merged

        meshes = checks.several(checks.instance(Mesh))("The meshes to merge", meshes)
        return cls.from_parts(*_parts(merged([mesh.parts for mesh in meshes])))

    @classmethod
    def polylines(cls, lines: Any, *, colors: Any = None, closed: bool = False) -> Self:
        """Any number of lines, each an (n, 3) array of points, as one mesh.

        `colors` has one for each line or for each point, or is "direction": red along X, green
        along Y and blue along Z. `closed` joins each line's ends. The vertices keep their order,
        and `attributes["line"]` has the number of each one's line.
        """
        return cls(**polylines.polylines(lines, colors, closed))

    @classmethod
    def cube(cls, size: Any = 1.0) -> Self:
        """`size` is one side, or (width, height, depth)."""
        return cls._primitive(primitives.cube, size)

    @classmethod
    def quad(cls, size: Any = 1.0) -> Self:
        """A rectangle that faces +Z."""
        return cls._primitive(primitives.quad, size)

    @classmethod
    def plane(cls, size: Any = 1.0, segments: Any = 1) -> Self:
        """A grid that faces +Y, with `segments` cells along each side."""
        return cls._primitive(primitives.plane, size, segments)

    @classmethod
    def sphere(cls, radius: float = 0.5, segments: int = 32) -> Self:
        """A ball around the origin, with `segments` around its equator."""
        return cls._primitive(primitives.sphere, radius, segments)

    @classmethod
    def cylinder(cls, radius: float = 0.5, height: float = 1.0, segments: int = 32) -> Self:
        """Along Y, centred, and closed at both ends."""
        return cls._primitive(primitives.cylinder, radius, height, segments)

    @classmethod
    def cone(cls, radius: float = 0.5, height: float = 1.0, segments: int = 32) -> Self:
        """Its tip points along +Y."""
        return cls._primitive(primitives.cone, radius, height, segments)

    @classmethod
    def capsule(cls, radius: float = 0.25, height: float = 1.0, segments: int = 32) -> Self:
        """`height` includes the round ends."""
        return cls._primitive(primitives.capsule, radius, height, segments)

    @classmethod
    def torus(cls, radius: float = 0.375, tube: float = 0.125, segments: int = 48) -> Self:
        """A ring around the Y axis. `radius` runs to the middle of the tube."""
        return cls._primitive(primitives.torus, radius, tube, segments)

    @classmethod
    def _primitive(cls, make: Callable[..., primitives.Arrays], *options: Any) -> Self:
        key: Any = (make, *options)
        try:
            known = _recent.get(key)
        except TypeError:  # A list or an array cannot be a key.
            key = known = None
        geometry, texcoords = known or _primitive_parts(make(*options), key)
        return cls.from_parts(geometry.copy(), texcoords.copy())

    @property
    def parts(self) -> tuple[Geometry, VertexAttributes]:
        return self._geometry, self._texcoords

    @property
    def geometry(self) -> Geometry:
        return self._geometry

    @property
    def texcoords(self) -> VertexAttributes:
        return self._texcoords

    @property
    def _counts(self) -> dict[str, list[int]]:
        return _counts([step._sizes for step in self.steps or (self,)])

    @property
    def _sizes(self) -> tuple[int, int]:
        return self._geometry.vertices, self._geometry.faces

    @property
    @declared
    def attributes(self) -> Items[Array]:
        """Further values for each vertex, by name, for a `Shader`. It takes item assignment."""

        def read() -> dict[str, Any]:
            names = [name for name in self._texcoords.arrays if name.startswith(ATTRIBUTE)]
            return {name.removeprefix(ATTRIBUTE): self._texcoords.lend(name) for name in names}

        return Items("Mesh.attributes", read, lambda values: self.update(attributes=values))

    @attributes.setter
    def attributes(self, values: Mapping[str, Any] | None) -> None:
        self.update(attributes=values)

    @property  # type: ignore[misc]
    def bounds(self) -> linalg.Box | None:
        """The low and the high corner of the box around the vertices; None if there are none."""
        if self.steps:
            return linalg.union([step.bounds for step in self.steps])
        box = self._geometry.bounds
        return None if box is None else box.copy()

    @property
    def planar(self) -> bool:
        return self.steps[0].planar if self.steps else self._geometry.planar

    @property
    def depends_on(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("time",) if self.steps else ("mode",)

    def build(self, state: State) -> Drawable:
        if self.steps:
            return self.steps[min(state.time, len(self.steps) - 1)]
        if state.mode != "slice":
            return self
        from ecsgl.components.scientific.contour import Contour

        return Contour(self.parts, self.from_parts)

    @property
    def batch_key(self) -> Drawable:
        if self.steps:
            return self
        geometry, texcoords = parts = self.parts
        plain = type(self) is Mesh and self.state_memory is None
        if not (plain and geometry.shared and texcoords.shared):
            return self
        twin = _twins.get(parts)
        if twin is None:  # No user has it, so it never changes.
            twin = _twins[parts] = Mesh.from_parts(*parts)
        return twin

    def copy(self) -> Self:
        """A mesh of the same content, to be edited on its own."""
        if self.steps:
            return self._copy_with(steps=tuple(step.copy() for step in self.steps))
        return self._copy_with(_geometry=self._geometry.copy(), _texcoords=self._texcoords.copy())

    __copy__ = copy

    def transformed(self, transform: Any = None, /, **fields: Any) -> Mesh:
        """A new mesh, moved by a `Transform`, a 4x4, or a `position`, `rotation` and `scale`."""
        from ecsgl.components.mesh.assembly import transformed

        if transform is not None and fields:
            raise BadTypeError("mesh.transformed takes a Transform or a matrix, or else keywords.")
        pose = Transform(**fields) if transform is None else transform
        if self.steps:
            return Mesh.series(step.transformed(pose) for step in self.steps)
        return Mesh.from_parts(*_parts(transformed(self.parts, pose)))

    def update(self, **arrays: Any) -> None:
        """Replace several arrays at once, as a change in the number of vertices needs."""
        for name in arrays.keys() - _NAMES:
            raise BadTypeError(f"A Mesh has no array {name!r}.{suggest(name, _NAMES)}")
        if "attributes" in arrays:
            attributes = arrays.pop("attributes")
            given = {} if attributes is None else mesh_checks.attribute_arrays(attributes)
            arrays |= {k: None for k in self._texcoords.arrays if k.startswith(ATTRIBUTE)} | given
        new = {
            name: None
            if value is None and name != "positions"
            else mesh_checks.as_array(name, value)
            for name, value in arrays.items()
        }
        geometry, positions = self._geometry, new.get("positions")
        count = geometry.vertices if positions is None else len(positions)
        resized = count != geometry.vertices
        if resized or not geometry.holds("faces", new.get("faces", geometry.arrays.get("faces"))):
            new["weld"] = None
        kept = geometry.defining() | self._texcoords.defining() | new
        mesh_checks.check_together(
            {name: array for name, array in kept.items() if array is not None}, faces="weld" in new
        )
        faces = kept.get("faces")
        if (sizes := (count, count if faces is None else len(faces))) != self._sizes:
            self._check_resize(sizes)
        self._write(new)

    def edit(self, name: str, rows: slice | range | None = None) -> AbstractContextManager[Array]:
        """A writable copy of an array, or of a range of its rows, stored when the block ends."""
        name = checks.text("The array of a Mesh to edit", name)
        key = ATTRIBUTE + name if ATTRIBUTE + name in self._texcoords.arrays else name

        def current() -> Array:
            if key == "normals":
                self._geometry.settle()
            if key in ("weld", *DERIVED) or key not in self._part(key).arrays:
                known = {*_NAMES[:-1], *self.attributes}
                hint = " Assign one first." if key in known else suggest(name, known)
                raise BadValueError(f"This Mesh has no array {name!r} to edit.{hint}")
            return self._part(key).arrays[key]

        region = as_region("The rows to edit", rows, current().shape[:1])

        def commit(values: Array) -> None:
            checked = mesh_checks.as_array(key, values)
            checked = values.copy() if key == "positions" else checked  # They keep their type.
            if key == "faces":
                mesh_checks.check_faces(checked, self._geometry.vertices)
            self._write({key: checked}, region)

        return editing(current, region, commit)

    @property
    @declared
    def _weld(self) -> Array | None:
        return self._geometry.lend("weld")

    def _field_values(self) -> dict[str, Any]:
        if self.steps:
            return super()._field_values() | dict.fromkeys((*_NAMES, "_weld"))
        return super()._field_values() | ({} if self._geometry.normals_given else {"normals": None})

    def _restore(self, values: dict[str, Any]) -> None:
        arrays = {name: values.pop(name, None) for name in _NAMES}
        weld = values.pop("_weld", None)
        if not values.get("steps"):
            Mesh.__init__(self, **arrays)
        if weld is not None:
            weld = checks.numbers("Mesh._weld", weld, (self._geometry.vertices,)).astype(np.int32)
            self._geometry = Geometry.of(self._geometry.defining() | {"weld": weld})
        super()._restore(values)

    def _check_resize(self, sizes: tuple[int, int]) -> None:
        """Its own entities' overlays must still fit, and those of each series that it is in."""
        self._check_overlays([sizes])
        for series in self._live_watchers():
            if isinstance(series, Mesh) and self in series.steps:
                series._check_overlays(
                    [sizes if one is self else one._sizes for one in series.steps]
                )

    def _check_overlays(self, sizes: list[tuple[int, int]]) -> None:
        for overlays in self.partners("overlays"):
            overlays.check_fit(_counts(sizes))

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if name == "steps":
            if self in value:
                raise BadValueError("A Mesh cannot be one of its own steps. Use Mesh.series(...).")
            self._check_overlays([step._sizes for step in value])
        super()._store(name, value, old, part)

    def _part(self, name: str) -> Geometry | VertexAttributes:
        return self._geometry if name in _GEOMETRY else self._texcoords

    @completed
    def _write(self, arrays: Mapping[str, Array | None], region: Region = ()) -> None:
        def write(attribute: str) -> bool:
            part = vars(self)[attribute]
            own = {name: array for name, array in arrays.items() if self._part(name) is part}
            if all(part.holds(name, array, region) for name, array in own.items()):
                return False
            part = vars(self)[attribute] = part.own()
            for name, array in own.items():
                part.write(name, array, region)
            return True

        self._commit("geometry", lambda: write("_geometry"))
        self._commit("texcoords", lambda: write("_texcoords"))

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        if self.steps or walk.state.mode == "slice":
            yield from super()._pieces(walk)
        else:
            walk.read.add("mode")
            yield Piece(self, walk)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name in ("_geometry", "_texcoords"):
                raise BadTypeError("A series has no arrays of its own. Use those of mesh.steps[t].")
            raise BadAttributeError(f"Mesh has no attribute {name!r}.{suggest(name, _NAMES)}")

    def __repr__(self) -> str:
        if self.steps:
            return f"<Mesh series of {len(self.steps)} steps>"
        kind = ("points", "lines", "triangles", "quads")[self._geometry.corners - 1]
        return f"<Mesh of {self._geometry.faces:,} {kind}>"


def _parts(arrays: dict[str, Array]) -> tuple[Geometry, VertexAttributes]:
    return (
        Geometry.of({name: array for name, array in arrays.items() if name in _GEOMETRY}),
        VertexAttributes.of(
            {name: array for name, array in arrays.items() if name not in _GEOMETRY}
        ),
    )


def _primitive_parts(arrays: primitives.Arrays, key: Hashable) -> tuple[Geometry, VertexAttributes]:
    """They are remembered under `key`, unless that is None or they are large."""
    weld = arrays.pop("weld").astype(np.int32)
    arrays = {k: mesh_checks.as_array(k, a) for k, a in arrays.items()} | {"weld": weld}
    parts = _parts(arrays)
    if key is not None and sum(array.nbytes for array in arrays.values()) <= _RECENT_BYTES:
        if len(_recent) >= _RECENT_COUNT:
            _recent.clear()
        _recent[key] = parts
    return parts


_RECENT_COUNT, _RECENT_BYTES = 32, 2 * 2**20  # How many primitives are kept, and the largest.
_recent: dict[Hashable, tuple[Geometry, VertexAttributes]] = {}
_twins: weakref.WeakValueDictionary[tuple[Geometry, VertexAttributes], Mesh] = (
    weakref.WeakValueDictionary()
)
