"""Meshes: primitives of every mode, with their attributes and morph targets."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Compound
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.mesh.mesh_checks import MORPHS
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.parts import Array
from ecsgl.formats.companions import listed
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.compression import needs_draco
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.materials import Materials, Paint, srgb

_MODES = dict(enumerate(("points", "lines", "loop", "polyline", "triangles", "strip", "fan")))
_VARIANTS = "KHR_materials_variants"
_MORPHED = {
    "positions": "POSITION",
    "normals": "NORMAL",
    "tangents": "TANGENT",
    "colors": "COLOR_0",
}


class Meshes:
    def __init__(self, container: Container, accessors: Accessors, materials: Materials) -> None:
        self._container, self._materials = container, materials
        self._read, self._unpack = accessors.read, accessors.unpack
        self._components: dict[Entry, tuple[Any, ...]] = {}
        self.joints_needed: dict[Entry, int] = {}
        self._variants = container.root.extension(_VARIANTS).children("variants")
        self._varied: list[dict[Entry | None, tuple[Any, ...]]] = []  # For each mesh that varies.

    def components(self, entry: Entry) -> tuple[Any, ...]:
        """A `Mesh` and a `Material`, or for several primitives, a `Compound` of `Painted` ones."""
        if entry not in self._components:
            drawn = {
                one: pair for one in entry.children("primitives") if (pair := self._drawn(one))
            }
            pairs = list(drawn.values())
            joints = [int(mesh.joints.max()) for mesh, _ in pairs if mesh.joints is not None]
            self.joints_needed[entry] = max(joints, default=-1) + 1
            self._components[entry] = usual = _joined(pairs)
            others = [self._other_materials(one) for one in drawn]
            if named := set().union(*others):
                self._container.spend(256 * len(named) * len(pairs), entry)
                self._varied.append({None: usual})
            for variant in named:
                own = zip(pairs, others, strict=True)
                self._varied[-1][variant] = _joined([(a, c.get(variant, b)) for (a, b), c in own])
        return self._components[entry]

    def variants(self) -> dict[str | None, list[tuple[Any, ...]]]:
        """As `Node.variants`, for the meshes that have been read."""
        self._container.spend(8 * len(self._variants) * len(self._varied), self._container.root)
        every: dict[str | None, Entry | None] = {None: None} if self._variants else {}
        every.update((one.name or f"variant {one.index}", one) for one in self._variants)
        return {k: [own.get(one, own[None]) for own in self._varied] for k, one in every.items()}

    def _other_materials(self, primitive: Entry) -> dict[Entry, Material]:
        """By variant."""
        found: dict[Entry, Material] = {}
        for mapping in primitive.extension(_VARIANTS).children("mappings"):
            paint, usual = self._paint(primitive, mapping), self._paint(primitive, primitive)
            if paint.needed and paint.uv_sets != usual.uv_sets:
                self._container.warn(f"{mapping.where} needs other UV sets, and is left out.")
            else:
                found |= dict.fromkeys(
                    mapping.follow_all("variants", self._variants), paint.material
                )
        return found

    def _paint(self, primitive: Entry, owner: Entry) -> Paint:
        solid = primitive.option("mode", _MODES, 4) in ("triangles", "strip", "fan")
        flat = "NORMAL" not in primitive.child("attributes")
        return self._materials.of(owner, flat=flat, solid=solid)

    def _drawn(self, entry: Entry) -> tuple[Mesh, Material] | None:
        if "POSITION" in entry.child("attributes"):
            mode = entry.option("mode", _MODES, 4)
            if needs_draco(entry):
                self._unpack(entry)
                mode = "triangles" if mode == "strip" else mode  # Draco gives faces for both.
            if len((pair := self._primitive(entry, mode))[0].positions):
                return pair
        self._container.warn(f"{entry.where} has too few positions to draw, and is left out.")
        return None

    def _primitive(self, entry: Entry, mode: str) -> tuple[Mesh, Material]:
        attributes = entry.child("attributes")
        material, uv_sets, needed = self._paint(entry, entry)
        if absent := sorted({f"TEXCOORD_{n}" for n in needed} - attributes.members.keys()):
            self._container.warn(f"{entry.where} lacks {listed(absent)}, which its maps need.")
        vertices = len(self._read(attributes, "POSITION", "VEC3"))
        rows, faces = self._faces(entry, mode, vertices)
        used = vertices if isinstance(rows, slice) else len(rows)

        def read(owner: Entry, key: str, *types: str, unit: bool = False) -> Array:
            array = self._read(owner, key, *types, unit=unit)
            if len(array) != vertices:
                raise BadValueError(
                    f"It is inconsistent: {owner.where}.{key} has {len(array):,} rows, "
                    f"for {vertices:,} vertices."
                )
            self._container.spend(4 * used * array.shape[1], entry)
            return array[rows]

        arrays = _vertex_arrays(attributes, uv_sets, read)
        targets = entry.children("targets")
        keys = _MORPHED | {
            k: f"TEXCOORD_{n}" for k, n in zip(("uvs", "uvs2"), uv_sets, strict=False)
        }
        for name, key in keys.items():
            if name in arrays and any(key in target for target in targets):
                width = MORPHS[f"morph_{name}"]
                self._container.spend(4 * width * used * len(targets), entry)
                deltas = arrays[f"morph_{name}"] = np.zeros((used, len(targets), width), np.float32)
                kinds = ("VEC3", "VEC4") if name == "colors" else (f"VEC{width}",)
                for target in (target for target in targets if key in target):
                    own = read(target, key, *kinds)
                    deltas[:, target.index, : own.shape[1]] = own
        if (
            faces is not None
            and "indices" not in entry
            and ("joints" in arrays or targets)
            and used
        ):
            faces = _first_alike(list(arrays.values()))[faces]
        with entry.blamed():
            return Mesh(faces=faces, **arrays), material

    def _faces(self, entry: Entry, mode: str, vertices: int) -> tuple[Array | slice, Array | None]:
        """The vertices that are drawn, since primitives may share an accessor, and their faces."""
        if "indices" not in entry:
            self._container.spend(12 * vertices, entry)
            faces = _join(mode, np.arange(vertices, dtype=np.uint32))
            return slice(None) if faces is None or len(faces) else np.arange(0), faces
        indices = self._read(entry, "indices", "SCALAR")[:, 0]
        self._container.spend(len(indices) * (4 if mode == "triangles" else 12), entry)
        if indices.dtype.kind != "u":
            raise BadValueError(f"{entry.where}.indices must be unsigned integers.")
        if len(indices) and indices.max() >= vertices:
            raise BadValueError(
                f"It is inconsistent: {entry.where} uses vertex {indices.max():,}, "
                f"but has only {vertices:,}."
            )
        if (faces := _join(mode, indices)) is None:
            return indices, None
        if faces.size < vertices // 8:
            rows, renumbered = np.unique(faces, return_inverse=True)
            return rows, renumbered.reshape(faces.shape)
        used = np.zeros(vertices, bool)
        used[faces] = True
        return (slice(None), faces) if used.all() else (used.nonzero()[0], used.cumsum()[faces] - 1)


def default_weights(node: Entry, mesh: Entry) -> list[tuple[str, float]]:
    """The name and the weight of each morph target."""
    targets = max([0, *(len(one.children("targets")) for one in mesh.children("primitives"))])
    numbers = checks.several(checks.finite)
    weights = node.get("weights", numbers, mesh.get("weights", numbers, ()))
    extras = mesh.get("extras", lambda _, value: value, None)  # Anything is allowed there.
    names = extras.get("targetNames") if isinstance(extras, dict) else None
    if not (isinstance(names, list) and len(names) == targets):
        names = [f"target {number}" for number in range(targets)]
    return list(zip(map(str, names), (*weights, *[0.0] * targets), strict=False))


def _joined(pairs: list[tuple[Mesh, Material]]) -> tuple[Any, ...]:
    if len(pairs) > 1:
        return (Compound(*(Painted(*pair) for pair in pairs)),)
    return pairs[0] if pairs else ()


def _vertex_arrays(
    attributes: Entry, uv_sets: tuple[int, ...], read: Callable[..., Array]
) -> dict[str, Any]:
    """By the names that a `Mesh` has for them."""
    kinds = {"positions": ("POSITION", "VEC3"), "normals": ("NORMAL", "VEC3")}
    kinds |= {"tangents": ("TANGENT", "VEC4")} if "NORMAL" in attributes else {}
    for name, number in zip(("uvs", "uvs2"), uv_sets, strict=False):
        kinds[name] = f"TEXCOORD_{number}", "VEC2"
    arrays: dict[str, Any] = {
        k: read(attributes, *kind) for k, kind in kinds.items() if kind[0] in attributes
    }
    for name in arrays.keys() - {"positions"}:  # Exporters write NaN for degenerate faces.
        arrays[name] = np.where(np.isfinite(arrays[name]), arrays[name], 0)
    if "tangents" in arrays and not arrays["tangents"][:, :3].any(axis=1).all():
        del arrays["tangents"]  # Those that are derived have no gaps.
    if "COLOR_0" in attributes:
        arrays["colors"] = srgb(read(attributes, "COLOR_0", "VEC3", "VEC4", unit=True))
    if sets := list(takewhile(lambda i: f"JOINTS_{i}" in attributes, count())):
        joints = np.hstack([read(attributes, f"JOINTS_{i}", "VEC4") for i in sets])
        weights = np.hstack([read(attributes, f"WEIGHTS_{i}", "VEC4", unit=True) for i in sets])
        arrays |= {"joints": np.where(weights > 0, joints, 0), "weights": weights.clip(0)}
    return arrays


def _first_alike(arrays: list[Array]) -> Array:
    """For each vertex, the first that equals it. Faces that use those alone are posed faster."""
    rows = np.hstack([array.reshape(len(array), -1) for array in arrays], dtype=np.float32)
    whole = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
    _, firsts, which = np.unique(whole, return_index=True, return_inverse=True)
    return firsts[which]


def _join(mode: str, indices: Array) -> Array | None:
    """Lines or triangles. Vertices that are left over make none."""
    match mode:
        case "points":
            return None
        case "loop":
            return np.column_stack([indices, np.roll(indices, -1)])
        case "polyline":
            return np.column_stack([indices[:-1], indices[1:]])
        case "strip":
            faces = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
            faces[1::2] = faces[1::2, [0, 2, 1]]
            return faces
        case "fan":
            return np.column_stack(
                [indices[1:-1], indices[2:], indices[:1].repeat(len(indices[2:]))]
            )
    corners = 2 if mode == "lines" else 3
    return indices[: len(indices) // corners * corners].reshape(-1, corners)
