"""Materials, and their textures, samplers and images."""

from __future__ import annotations

import io
import math
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material import Material
from ecsgl.components.texture import Texture
from ecsgl.components.uv_mapping import UVMapping
from ecsgl.core import checks
from ecsgl.core.colors import to_srgb
from ecsgl.core.images import decode_image
from ecsgl.core.parts import Array
from ecsgl.formats.companions import load_texture, warn
from ecsgl.formats.gltf.container import Container, embedded, is_embedded
from ecsgl.formats.gltf.entries import Entry

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_OWN_MAPS = ("normal", "emissive", "occlusion")  # The others are in pbrMetallicRoughness.
_TRANSFORM = "KHR_texture_transform"


class Paint(NamedTuple):
    material: Material
    uv_sets: tuple[int, ...]  # Those that are to be a mesh's `uvs` and `uvs2`.


class Materials:
    """Each is made when it is first used, and once."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self._paints: dict[tuple[Entry, bool], Paint] = {}
        self._images: dict[object, Texture | None] = {}
        self._textures: dict[Entry, Texture | None] = {}
        self._default = Entry("the default material", {})

    def of(self, primitive: Entry, *, flat: bool) -> Paint:
        given = "material" in primitive
        entry = primitive.follow("material", "materials") if given else self._default
        if (entry, flat) not in self._paints:
            self._paints[entry, flat] = self._paint(entry, flat)
        return self._paints[entry, flat]

    def _paint(self, entry: Entry, flat: bool) -> Paint:
        pbr, lit = entry.child("pbrMetallicRoughness"), not _is_unlit(entry)
        uses = {"color": pbr.child("baseColorTexture")}
        if lit:
            uses["metallic_roughness"] = pbr.child("metallicRoughnessTexture")
            uses |= {key: entry.child(f"{key}Texture") for key in _OWN_MAPS}
        settings = _surface(entry, pbr) | (_response_to_light(entry, pbr) if lit else {})
        found = {name: self._texture(use) for name, use in uses.items() if "index" in use}
        textures = {name: texture for name, texture in found.items() if texture}
        if "emissive" in found.keys() - textures.keys():  # Or else all of the surface would glow.
            settings["emissive"] = None
        sets = {name: _uv_set(uses[name]) for name in textures}
        uv_sets = (0, 1) if set(sets.values()) <= {0, 1} else (*dict.fromkeys(sets.values()),)[:2]
        if left_out := [name for name in textures if sets[name] not in uv_sets]:
            cause = f"{entry.where} uses more than two UV sets"
            warn(self._container.path, f"{cause}, so these are left out: {', '.join(left_out)}.")
        mappings = {name: _mapping(uses[name], sets[name] != uv_sets[0]) for name in textures}
        settings["textures"] = {name: one for name, one in textures.items() if name not in left_out}
        settings["mappings"] = {name: one for name, one in mappings.items() if one != UVMapping()}
        with entry.blamed():
            return Paint(Material(name=entry.name, lit=lit, flat=flat, **settings), uv_sets)

    def _texture(self, use: Entry) -> Texture | None:
        entry = use.follow("index", "textures")
        if entry not in self._textures:
            sampler = entry.follow("sampler", "samplers") if "sampler" in entry else self._default
            across, down = (sampler.option(key, _WRAPS, 10497) for key in ("wrapS", "wrapT"))
            filter = _filter(sampler)
            image = None
            if "source" in entry:
                image = self._image(entry.follow("source", "images"))
            else:
                warn(self._container.path, f"{entry.where} has no PNG or JPEG, and is left out.")
            self._textures[entry] = image and image.sampled(filter=filter, wrap=(across, down))
        return self._textures[entry]

    def _image(self, entry: Entry) -> Texture | None:
        uri = entry.get("uri", checks.text, None)
        source = entry.follow("bufferView", "bufferViews") if uri is None else uri
        if source not in self._images:
            self._images[source] = self._decode(entry, source)
        return self._images[source]

    def _decode(self, entry: Entry, source: Entry | str) -> Texture | None:
        container = self._container
        if isinstance(source, str) and not is_embedded(source):
            return load_texture(container.path, container.file_name(source))
        data = container.view(source) if isinstance(source, Entry) else embedded(entry, source)
        try:
            return Texture(decode_image(io.BytesIO(data)))
        except Exception as error:  # Pillow raises all kinds for damaged data.
            warn(container.path, f"its image '{entry.name or entry.where}' is left out. {error}")
            return None


def srgb(linear: Array) -> Array:
    """Colours, with or without alpha, as ecsgl takes them."""
    colors = linear.clip(0, 1)
    colors[..., :3] = to_srgb(colors[..., :3])
    return colors


def _surface(entry: Entry, pbr: Entry) -> dict[str, Any]:
    return {
        "color": srgb(pbr.numbers("baseColorFactor", (1, 1, 1, 1))),
        "double_sided": entry.get("doubleSided", checks.flag, False),
        "alpha_mode": entry.option("alphaMode", _ALPHA_MODES, "OPAQUE"),
        "alpha_cutoff": entry.number("alphaCutoff", 0.5),
    }


def _response_to_light(entry: Entry, pbr: Entry) -> dict[str, Any]:
    strength = entry.extension("KHR_materials_emissive_strength").number("emissiveStrength", 1)
    glow = entry.numbers("emissiveFactor", (0, 0, 0)).clip(0)
    peak = max(1.0, glow.max())  # Before that extension, exporters went over 1.
    return {
        "metallic": np.clip(pbr.number("metallicFactor", 1), 0, 1),
        "roughness": np.clip(pbr.number("roughnessFactor", 1), 0, 1),
        "emissive": srgb(glow / peak),
        "emissive_strength": peak * strength,
        "normal_scale": entry.child("normalTexture").number("scale", 1),
        "occlusion_strength": np.clip(entry.child("occlusionTexture").number("strength", 1), 0, 1),
    }


def _filter(sampler: Entry) -> tuple[str, str]:
    """Any filter with mipmaps is "linear". Without `minFilter`, `magFilter` serves for both."""
    enlarged = sampler.number("magFilter", 0)
    codes = enlarged, sampler.number("minFilter", enlarged)
    first, second = ("nearest" if code == _NEAREST else "linear" for code in codes)
    return first, second


def _is_unlit(entry: Entry) -> bool:
    return "KHR_materials_unlit" in entry.child("extensions")


def _uv_set(use: Entry) -> int:
    own = use.get("texCoord", checks.count, 0)
    return use.extension(_TRANSFORM).get("texCoord", checks.count, own)


def _mapping(use: Entry, second: bool) -> UVMapping:
    entry = use.extension(_TRANSFORM)
    offset, scale = entry.numbers("offset", (0, 0)), entry.numbers("scale", (1, 1))
    return UVMapping(tuple(offset), math.degrees(entry.number("rotation", 0)), tuple(scale), second)
