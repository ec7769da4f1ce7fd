"""COLLADA, FBX and 3MF files as still models, which Assimp reads."""

from __future__ import annotations

import io
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.compounds import Painted
from ecsgl.components.mesh.drawable import Compound
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.spatial.hierarchy import Name
from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.formats.companions import load_texture, warn
from ecsgl.formats.content import content
from ecsgl.formats.gltf.placement import decomposed
from ecsgl.formats.meshes.embedded import EmbeddedImages
from ecsgl.formats.model import Node
from ecsgl.formats.surface import plain
from ecsgl.imaging.image_files import decode_image

_STEPS = "GlobalScale Triangulate JoinIdenticalVertices TransformUVCoords ValidateDataStructure"
# By aiTextureType: the old ones, and those of Maya's and 3ds Max's physical materials.
_CHANNELS = {1: "color", 4: "emissive", 6: "normal", 12: "color", 13: "normal", 14: "emissive"}
_COLLADA_LINES = re.compile(rb"<(lines|linestrips)\s[^>]*+(?<!/)>.*?(?:</\1>|\Z)", re.DOTALL)
_WRAPS = {1: "clamp", 2: "mirror"}  # By aiTextureMapMode.
_MATT = (1, 2)  # Of aiShadingMode. Assimp gives these a highlight too.
_WRAP_KEYS = ("MAPPINGMODE_U_BASE", "MAPPINGMODE_V_BASE")


def read_with_assimp(path: Path) -> Node:
    assimp, data = require("assimp_py", "assimp"), content(path)
    if path.suffix.lower() == ".dae" and _COLLADA_LINES.search(data):  # As SketchUp's often have.
        warn(path, "its lines are left out.")
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder, path.name)).write_bytes(_COLLADA_LINES.sub(b"", data))
            scene = _scene(assimp, copy)
    else:
        scene = _scene(assimp, path)
    paints = _Paints(path, scene.materials, EmbeddedImages(data))
    pairs = [(mesh := _mesh(one), paints.of(mesh, one)) for one in scene.meshes]

    def node(source: Any) -> Node:
        *outer, transform = decomposed(np.array(source.transformation))
        drawn = [pairs[number] for number in source.mesh_indices or ()]
        own = [Compound(*(Painted(*pair) for pair in drawn))] if drawn[1:] else sum(drawn, ())
        inner = Node((transform, Name(source.name), *own), tuple(map(node, source.children or ())))
        return Node(tuple(outer), (inner,)) if outer else inner

    return Node((), (node(scene.root_node),))


def _scene(assimp: Any, path: Path) -> Any:
    """The binding takes nothing but triangles."""
    steps = sum(getattr(assimp, f"Process_{step}") for step in _STEPS.split())
    try:
        return assimp.import_file(str(path), steps)
    except (RuntimeError, ValueError) as error:
        if "assumes triangulated" in str(error):
            raise BadValueError("It has lines or points. Convert it to glTF.") from None
        raise BadValueError(f"Assimp says: {error}") from None


def _mesh(source: Any) -> Mesh:
    def rows(data: memoryview) -> Any:
        return np.nan_to_num(np.asarray(data)).reshape(source.num_vertices, -1)

    return Mesh(
        np.asarray(source.vertices).reshape(-1, 3),
        np.asarray(source.indices).reshape(-1, 3),
        normals=rows(source.normals) if source.normals else None,
        uvs=rows(source.texcoords[0])[:, :2] * (1, -1) + (0, 1) if source.texcoords else None,
        colors=rows(source.colors[0]).clip(0, 1) if source.colors else None,
    )


class _Paints:
    def __init__(self, path: Path, sources: list[dict[str, Any]], embedded: EmbeddedImages) -> None:
        self._path, self._sources, self._embedded = path, sources, embedded
        self._materials: dict[tuple[int, bool], Material] = {}
        self._images: dict[str, Texture | None] = {}

    def of(self, mesh: Mesh, source: Any) -> Material:
        own, flat = self._sources[source.material_index], not source.normals
        if own.get("NAME") == "DefaultMaterial":  # Assimp's, where the file has none.
            material = plain(mesh)
            material.flat = flat
            return material
        if (key := (source.material_index, flat)) not in self._materials:
            self._materials[key] = self._material(own, flat)
        return self._materials[key]

    def _material(self, own: dict[str, Any], flat: bool) -> Material:
        def color(key: str, default: float) -> Any:
            return np.clip(own.get(f"COLOR_{key}", [default] * 3), 0, 1)

        textures = {}
        for kind, names in own.get("TEXTURES", {}).items():
            if kind not in _CHANNELS:
                warn(self._path, f"its map '{names[0]}' fits no channel, and is left out.")
            elif image := self._image(names[0]):
                across, down = (_WRAPS.get(own.get(key, 0), "repeat") for key in _WRAP_KEYS)
                textures[_CHANNELS[kind]] = image.sampled(wrap=(across, down))
        base, glow = color("DIFFUSE", 1), color("EMISSIVE", 0)[:3]
        # Exporters disagree on which end is opaque, and nobody means a surface to be invisible.
        alpha = min(np.clip(own.get("OPACITY", 1), 0, 1) or 1, *base[3:], 1) or 1
        shine = max(own.get("SHININESS", 0), 0) * color("SPECULAR", 0)[:3].any()
        shine *= own.get("SHADING_MODEL") not in _MATT
        return Material(
            (*((1, 1, 1) if "color" in textures else base[:3]), alpha),
            name=own.get("NAME", ""),
            emissive=glow if glow.any() else None,
            roughness=(2 / (shine + 2)) ** 0.25 if shine > 1 else None,
            double_sided=True,
            flat=flat,
            textures=textures,
        )

    def _image(self, name: str) -> Texture | None:
        if name not in self._images:
            self._images[name] = self._read(name)
        return self._images[name]

    def _read(self, name: str) -> Texture | None:
        try:
            if data := self._embedded.get(name):
                return Texture(decode_image(io.BytesIO(data)))
        except Exception as error:  # Pillow raises all kinds for damaged data.
            warn(self._path, f"its image '{name}' is left out. {error}")
            return None
        return load_texture(self._path, name)
