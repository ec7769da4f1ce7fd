"""Materials, written from the channel table, with their textures."""

from __future__ import annotations

import io
import math
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material.channels import CHANNELS, FACTORS, Channel, GltfFactor
from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.components.material.material_key import SOLID_MODES
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Image, Map, Texture
from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.schema import schema
from ecsgl.formats.export.document import Document, Json, put, within
from ecsgl.formats.gltf.materials import NEAREST, WRAPS
from ecsgl.formats.gltf.pointers import STRENGTH, TRANSFORM
from ecsgl.imaging.pixels import to_rgba8

Tint = tuple[float, ...]  # Linear, with alpha.
_LINEAR, _MIPMAPPED = 9729, 9987
_WRAP_CODES = {name: code for code, name in WRAPS.items()}
_WRITTEN = {*FACTORS, "name", "color", "lit", "flat", "double_sided", "textures", "mappings"}
_WRITTEN |= {"alpha_mode", "alpha_cutoff"}
_LOST = [name for name in schema(Material) if name not in _WRITTEN]
_UNMAPPED = {"metallic": 0.0, "roughness": 0.5, "sheen_roughness": 0.5}  # Where not glTF's default.
_MAPLESS = ("ior", "attenuation_distance")
_MATT = {
    "pbrMetallicRoughness.metallicFactor": 0,
    "extensions.KHR_materials_specular.specularFactor": 0,
}


class WrittenMaterial(NamedTuple):
    number: int
    material: Material
    tint: Tint
    second_uvs: bool  # Whether a map reads them.
    # What tangents follow, if the file needs them: a viewer derives them only for a normal map.
    aligned: UVMapping | None


class MaterialWriter:
    """glTF has no tints and no "auto", so one material may be written in several versions."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.paints: dict[Material, dict[tuple[Any, ...], WrittenMaterial]] = {}
        self._textures: dict[tuple[Any, ...], int] = {}
        self._images: dict[Image, int] = {}

    def of(
        self, material: Material, texture: Texture | None, tint: Tint, mesh: Mesh
    ) -> WrittenMaterial:
        """`texture` takes the place of its colour map."""
        for name in _LOST:
            if getattr(material, name) != getattr(NEUTRAL, name):
                self._document.lose(f"Material.{name}")
        if material.alpha_mode == "additive":
            self._document.lose("additive blending, which becomes plain blending")
        maps = material.batch_key.channel_maps | ({"color": texture.batch_key} if texture else {})
        carried = mesh.texcoords
        if carried.arrays.keys().isdisjoint(("uvs", "uvs2")):
            maps = {}
        for name in [name for name, one in maps.items() if isinstance(one.image, RenderTexture)]:
            self._document.lose("a view's picture as a texture")
            del maps[name]
        patchy = carried.translucent or ("color" in maps and maps["color"].image.translucent)
        if patchy and _fades(material, tint):
            self._document.lose("the alpha_mode of a faded material, which becomes plain blending")
        tiles = carried.tiles and any(one.wrap == "auto" for one in maps.values())
        known, key = self.paints.setdefault(material, {}), (tint, patchy, tiles, *maps.items())
        if key not in known:
            known[key] = self._paint(material, maps, tint, patchy=patchy, tiles=tiles)
        return known[key]

    def _paint(
        self, material: Material, maps: dict[str, Map], tint: Tint, *, patchy: bool, tiles: bool
    ) -> WrittenMaterial:
        key, lit = material.batch_key, material.lit
        own = _surface(material, tint, patchy=patchy)
        used, physical = {*dict(key.layout), *maps}, lit and key.physical
        shown = [x for x in CHANNELS.values() if x.name in used and x.shows(True, lit, physical)]
        mappings = {x.name: material.mappings.get(x.name) for x in shown if x.name in maps}
        for channel in shown:
            if channel.name in maps:
                put(own, channel.gltf, self._use(maps[channel.name], mappings[channel.name], tiles))
            _put_factors(own, material, channel, mapped=channel.name in key.channel_maps)
        if not lit:
            put(own, "extensions.KHR_materials_unlit", {})
        elif not physical:
            for path, value in _MATT.items():
                put(own, path, value)
        second = any(one and one.second for one in mappings.values())
        framed = [x.name for x in shown if x.tangent_space and (x.name in maps or x.switches)]
        aligned = (
            (mappings.get(framed[0]) or UVMapping()) if framed and "normal" not in maps else None
        )
        number = self._document.add("materials", own)
        return WrittenMaterial(number, material, tint, second, aligned)

    def _use(self, map: Map, mapping: UVMapping | None, tiles: bool) -> Json:
        if map.wrap == "auto":
            map = map._replace(wrap="repeat" if tiles or mapping else "clamp")
        if map not in self._textures:
            across, down = (map.wrap,) * 2 if isinstance(map.wrap, str) else map.wrap
            sampler = {
                "magFilter": NEAREST if map.crisp else _LINEAR,
                "minFilter": _MIPMAPPED if map.mipmapped else NEAREST,
                "wrapS": _WRAP_CODES[across],
                "wrapT": _WRAP_CODES[down],
            }
            own = {
                "source": self._image(map.image),
                "sampler": self._document.add("samplers", sampler),
            }
            self._textures[map] = self._document.add("textures", own)
        use: Json = {"index": self._textures[map]}
        if mapping and mapping.second:
            use["texCoord"] = 1
        if mapping and mapping[:3] != UVMapping()[:3]:
            moved = {"offset": mapping.offset, "scale": mapping.scale}
            use["extensions"] = {TRANSFORM: moved | {"rotation": math.radians(mapping.rotation)}}
        return use

    def _image(self, image: Image) -> int:
        from PIL.Image import fromarray

        if image not in self._images:
            if image.dtype != np.uint8:
                self._document.lose("more than 8 bits in a texture")
            pixels = to_rgba8(image.pixels)[..., : 3 + image.translucent]
            fromarray(pixels).save(png := io.BytesIO(), "png")
            own = {"bufferView": self._document.view(png.getvalue()), "mimeType": "image/png"}
            self._images[image] = self._document.add("images", own)
        return self._images[image]


def _fades(material: Material, tint: Tint) -> bool:
    return material.alpha_mode in SOLID_MODES and tint[3] < 1


def _surface(material: Material, tint: Tint, *, patchy: bool) -> Json:
    color, mode = np.multiply(material.color.linear(), tint), material.alpha_mode
    if _fades(material, tint):
        color[3], mode = tint[3], "blend"
    own: Json = {"pbrMetallicRoughness": {"baseColorFactor": color.clip(0, 1)}}
    if material.name:
        own["name"] = material.name
    if material.double_sided:
        own["doubleSided"] = True
    if mode == "mask":
        own |= {"alphaMode": "MASK", "alphaCutoff": material.alpha_cutoff}
    elif mode != "opaque" and (mode != "auto" or patchy or color[3] < 1):
        own["alphaMode"] = "BLEND"
    return own


def _put_factors(own: Json, material: Material, channel: Channel, *, mapped: bool) -> None:
    if channel.name == "emissive":
        glow = material.emissive.linear()[:3] if material.emissive else [1.0 * mapped] * 3
        own["emissiveFactor"] = np.clip(glow, 0, 1)
        if material.emissive_strength != 1:
            put(own, f"extensions.{STRENGTH}.emissiveStrength", material.emissive_strength)
    for factor in channel.gltf_factors:
        *parents, key = factor.path.split(".")
        if factor.path.startswith(channel.gltf) and not has(own, *parents):
            continue  # It scales a map that is not there.
        if not np.array_equal(value := _factor(material, factor, mapped), factor.default):
            within(own, *parents)[key] = value


def _factor(material: Material, factor: GltfFactor, mapped: bool) -> Any:
    field, _, default, kind = factor
    value = getattr(material, field)
    if kind == "color":
        color = value.linear()[:3] if value else np.maximum(default, 1.0 * mapped)
        least = 1e-12 if field == "attenuation_color" else 0
        return np.clip(color, least, 1) * getattr(material, f"{field}_strength", 1)
    if value is None:
        return 1.0 if mapped and field not in _MAPLESS else _UNMAPPED.get(field, default)
    if field == "ior":  # glTF has none between 0 and 1.
        return value and max(value, 1)
    return math.radians(value) if kind == "radians" else value


def has(owner: Json, *keys: str) -> bool:
    return not keys or (keys[0] in owner and has(owner[keys[0]], *keys[1:]))
