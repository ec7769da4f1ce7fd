"""Materials, and their textures, samplers and images."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping, Set
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material.channels import CHANNELS, FACTORS, LOBES, SWITCHES, GltfFactor
from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.core import checks
from ecsgl.ecs.parts import Array
from ecsgl.formats.companions import listed, load_texture
from ecsgl.formats.gltf import glossiness
from ecsgl.formats.gltf.container import Container, embedded, is_embedded
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.extensions import IMAGES
from ecsgl.formats.gltf.pointers import STRENGTH, TRANSFORM
from ecsgl.imaging.colors import as_color, to_linear, to_srgb
from ecsgl.imaging.image_files import decode_image

WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
NEAREST = 9728
_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_GLOSSY = "KHR_materials_pbrSpecularGlossiness"


class Paint(NamedTuple):
    material: Material
    uv_sets: tuple[int, ...]  # Those that are to be a mesh's `uvs` and `uvs2`.
    needed: set[int]  # Those that its maps read.


class Materials:
    """Each is made when it is first used, and once."""

    def __init__(self, container: Container, moved: Mapping[Entry, Set[str]]) -> None:
        """`moved` has the paths that animations move, of each."""
        self._container, self._moved = container, moved
        self._paints: dict[tuple[Entry, bool, bool], Paint] = {}
        self._images: dict[object, Texture | None] = {}
        self._textures: dict[Entry, Texture | None] = {}
        self._roughness_maps: dict[Texture, dict[float, Texture]] = {}
        self._default = Entry("the default material", {})

    def of(self, primitive: Entry, *, flat: bool, solid: bool) -> Paint:
        """Of a primitive, or a variant's mapping. It is `flat` if it has no normals, and `solid`
        if it is of triangles."""
        given = "material" in primitive
        entry = primitive.follow("material", "materials") if given else self._default
        key = entry, flat, flat and not solid
        if key not in self._paints:
            self._paints[key] = self._paint(*key)
        return self._paints[key]

    def made(self) -> list[tuple[Entry, Material]]:
        return [(entry, paint.material) for (entry, *_), paint in self._paints.items()]

    def _paint(self, entry: Entry, flat: bool, bare: bool) -> Paint:
        """Lines and points that are `bare` of normals show the sum of colour and emission."""
        pbr, lit = entry.child("pbrMetallicRoughness"), not _is_unlit(entry)
        glossy = entry.extension(_GLOSSY) if lit and _GLOSSY in entry.extensions else None
        settings = _surface(entry, pbr) | (
            _factors(entry, self._moved.get(entry, set())) if lit else {}
        )
        shown = (one for one in CHANNELS.values() if one.shows(True, lit, lit))
        shown = (one for one in shown if not _is_off(one.lobe, settings))
        uses = {one.name: _at(entry, *one.gltf.split(".")) for one in shown}
        if glossy:
            uses["color"] = glossy.child("diffuseTexture")
            uses["specular_color"] = glossy.child("specularGlossinessTexture")
            uses["metallic_roughness"] = uses["specular_color"]
            settings |= glossiness.settings(glossy)
        found = {name: self._texture(use) for name, use in uses.items() if "index" in use}
        textures = {name: texture for name, texture in found.items() if texture}
        if glossy and (specular := textures.get("specular_color")):
            textures["metallic_roughness"] = self._roughness(
                glossy, specular, settings["roughness"]
            )
            settings["roughness"] = 1
        if lit and bare and not textures:
            settings["color"] = _with_glow(settings)
        elif entry not in self._moved and (loss := _lost_emission(entry, lit=lit, bare=bare)):
            self._container.warn(f"{entry.title} {loss}.")
        sets = {name: _uv_set(uses[name]) for name in textures}
        uv_sets = (0, 1) if set(sets.values()) <= {0, 1} else (*dict.fromkeys(sets.values()),)[:2]
        if left_out := [name for name in textures if sets[name] not in uv_sets]:
            cause = f"{entry.where} uses more than two UV sets"
            self._container.warn(f"{cause}, so these are left out: {', '.join(left_out)}.")
        if "emissive" in found and ("emissive" not in textures or "emissive" in left_out):
            settings["emissive"] = None  # Or else all of the surface would glow.
        mappings = {name: _mapping(uses[name], sets[name] != uv_sets[0]) for name in textures}
        settings["textures"] = {name: one for name, one in textures.items() if name not in left_out}
        settings["mappings"] = {name: one for name, one in mappings.items() if one != UVMapping()}
        with entry.blamed():
            material = Material(name=entry.name, lit=lit, flat=flat, **settings)
        return Paint(material, uv_sets, set(sets.values()) & set(uv_sets))

    def _roughness(self, glossy: Entry, specular: Texture, least: float) -> Texture:
        known = self._roughness_maps.setdefault(specular, {})
        if least not in known:
            if known:  # Any number of materials can scale one image.
                self._container.spend(math.prod(specular.size), glossy)
            known[least] = glossiness.roughness_map(specular, 1 - least)
        return known[least]

    def _texture(self, use: Entry) -> Texture | None:
        entry = use.follow("index", "textures")
        if entry not in self._textures:
            sampler = entry.follow("sampler", "samplers") if "sampler" in entry else self._default
            across, down = (sampler.option(key, WRAPS, 10497) for key in ("wrapS", "wrapT"))
            filter = _filter(sampler)
            image = None
            codings = (entry, *map(entry.extension, IMAGES))  # The plain one needs no decoder.
            if coding := next((one for one in codings if "source" in one), None):
                image = self._image(coding.follow("source", "images"))
            else:
                only = f", only {listed(entry.extensions)}" if entry.extensions else ""
                self._container.warn(
                    f"{entry.where} has no image that is read{only}, and is left out."
                )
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
            container.warn(f"its image '{entry.name or entry.where}' is left out. {error}")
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


def _at(entry: Entry, *path: str) -> Entry:
    return reduce(Entry.child, path, entry)


def _factors(entry: Entry, moved: Set[str]) -> dict[str, Any]:
    settings, extensions = _emission(entry), entry.extensions
    for channel in CHANNELS.values():
        for factor in channel.gltf_factors:
            *parents, key = factor.path.split(".")
            if parents[0] != "extensions" or factor.path in moved:
                settings |= _factor(_at(entry, *parents), key, factor)
            elif parents[1] in extensions:
                own = _at(entry, *parents)
                # Exporters write lobes that do nothing, for which no draw should pay.
                idle = np.array_equal(own.members.get(key, factor.default), factor.default)
                if not (idle and factor.field in SWITCHES):
                    settings |= _factor(own, key, factor)
    return settings


def _factor(entry: Entry, key: str, factor: GltfFactor) -> dict[str, Any]:
    field, _, default, kind = factor
    if kind == "color":
        color = entry.numbers(key, default)
        if f"{field}_strength" not in FACTORS:
            return {field: srgb(color)}
        peak = max(1.0, color.max())
        return {field: srgb(color / peak), f"{field}_strength": peak}
    value = entry.number(key, default)
    if kind == "number":
        return {field: value}
    return {field: math.degrees(value) if kind == "radians" else np.clip(value, 0, 1)}


def _is_off(lobe: str, settings: dict[str, Any]) -> bool:
    """Whether its factor is zero, which its maps cannot change."""
    factors = (one for one in LOBES[lobe][0].gltf_factors if one.field in SWITCHES)
    return any(not np.any(one.default) and one.field not in settings for one in factors)


def _emission(entry: Entry) -> dict[str, Any]:
    strength = entry.extension(STRENGTH).number("emissiveStrength", 1)
    glow = entry.numbers("emissiveFactor", (0, 0, 0)).clip(0)
    peak = max(1.0, glow.max())  # Before that extension, exporters went over 1.
    return {"emissive": srgb(glow / peak), "emissive_strength": peak * strength}


def _with_glow(settings: dict[str, Any]) -> Array:
    color = np.array(as_color("The colour", settings["color"]).linear())
    color[:3] += to_linear(settings["emissive"]) * settings["emissive_strength"]
    return srgb(color) if settings["emissive"].any() else settings["color"]


def _lost_emission(entry: Entry, *, lit: bool, bare: bool) -> str:
    """The specification drops each of these, but their authors meant something to glow."""
    glows, use = entry.numbers("emissiveFactor", (0, 0, 0)).any(), entry.child("emissiveTexture")
    if lit and not glows and "index" in use:
        return "has an emissiveTexture but no emissiveFactor, so it does not glow"
    if lit:
        return "loses its emission on lines and points without normals" if glows and bare else ""
    base = entry.child("pbrMetallicRoughness").child("baseColorTexture")
    # Some repeat the colour map as emission, for viewers that know no unlit materials.
    repeated = "index" in use and use.members["index"] == base.members.get("index")
    return "is unlit, so its emission is left out" if glows and not repeated else ""


def _filter(sampler: Entry) -> tuple[str, str]:
    """Any filter with mipmaps is "linear". Without `minFilter`, `magFilter` serves for both."""
    enlarged = sampler.number("magFilter", 0)
    codes = enlarged, sampler.number("minFilter", enlarged)
    first, second = ("nearest" if code == NEAREST else "linear" for code in codes)
    return first, second


def _is_unlit(entry: Entry) -> bool:
    return "KHR_materials_unlit" in entry.child("extensions")


def _uv_set(use: Entry) -> int:
    own = use.get("texCoord", checks.count, 0)
    return use.extension(TRANSFORM).get("texCoord", checks.count, own)


def _mapping(use: Entry, second: bool) -> UVMapping:
    entry = use.extension(TRANSFORM)
    offset, scale = entry.numbers("offset", (0, 0)), entry.numbers("scale", (1, 1))
    return UVMapping(tuple(offset), math.degrees(entry.number("rotation", 0)), tuple(scale), second)
