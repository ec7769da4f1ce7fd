"""MTL files: the materials of an OBJ file. A fault in one costs a warning, never the model."""

from __future__ import annotations

import math
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.material import Material
from ecsgl.components.material.texture import Texture
from ecsgl.components.material.uv_mapping import UVMapping
from ecsgl.core.errors import BadValueError, EcsglError
from ecsgl.core.files import reading
from ecsgl.ecs.parts import Array
from ecsgl.formats.companions import find_companion, listed, load_texture, warn
from ecsgl.formats.content import content, numbers, quote
from ecsgl.formats.meshes.obj_statements import tidy
from ecsgl.formats.surface import CLAY
from ecsgl.imaging.pixels import to_rgba8

_NUMERIC = (b"kd", b"ks", b"ke", b"ns", b"d", b"tr", b"pr", b"pm", b"illum")
_FACTOR_MAPS = (b"map_kd", b"map_pr", b"map_pm")  # These may take the place of a factor.
_UNREAD = (b"map_ks", b"map_ns", b"map_tr", b"map_ps", b"map_refl", b"refl", b"disp", b"decal")
_LAYERS = (b"ps", b"pc", b"aniso")  # Sheen, clear coat and anisotropy. Exporters write them as 0.
_SPELLINGS = {w.lower(): w for w in b"map_Ka map_Ks map_Ns map_Tr map_Ps Ps Pc Kd Ke".split()}
_NO_MATERIAL = (b"", b"(null)", b"none", b"default")  # What exporters write for none.
_OPTION = re.compile(
    rb"-(?:(o|s|t|mm|bm|boost|texres)((?: ++[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?(?= )){1,3})"
    rb"|(blendu|blendv|cc|clamp|imfchan|type|colorspace) ++(\S++)) ++",
    re.IGNORECASE,
)


class _Map(NamedTuple):
    texture: Texture
    options: dict[bytes, bytes]


class _Definition(NamedTuple):
    file: Path
    values: dict[bytes, list[float]]
    maps: dict[bytes, bytes]


class MaterialLibrary:
    """The materials in the files that a model names. Only images that are in use are read."""

    def __init__(self, model: Path, statements: list[bytes]) -> None:
        self._model, self._complete = model, bool(statements)
        self._entries: dict[bytes, _Definition] = {}
        self._texture = cache(load_texture)
        for text in dict.fromkeys(map(_text, statements)):
            # One name with spaces in it, or several names.
            several = re.split(r"(?<=\.mtl)\"? +", text.partition(" #")[0], flags=re.IGNORECASE)
            for name in [text] if find_companion(model, text) else several:
                self._open(name.strip('" '))
        for exact, entry in list(self._entries.items()):
            self._entries.setdefault(_loosely(exact), entry)

    def material(self, name: bytes, *, textured: bool) -> Material | None:
        entry = self._entries.get(name) or self._entries.get(_loosely(name))
        if entry is None:
            if self._complete and name.lower() not in _NO_MATERIAL:
                warn(self._model, f"its material {quote(name)} is in none of its MTL files.")
            return None
        try:
            return Material(name=_text(name), double_sided=True, **self._settings(entry, textured))
        except BadValueError as error:
            warn(entry.file, f"its material {quote(name)} is left out. {error}")
            return None

    def _open(self, name: str) -> None:
        try:
            if (path := find_companion(self._model, name)) is None:
                raise BadValueError(f"The file '{name}' is missing.")
            with reading(path, "materials"):
                self._entries |= _entries(path)
        except EcsglError as error:
            self._complete = False
            warn(self._model, f"its materials are left out. {error}")

    def _map(self, entry: _Definition, *keywords: bytes) -> _Map | None:
        text = next((entry.maps[word] for word in keywords if word in entry.maps), b"")
        options, at = {}, 0
        while option := _OPTION.match(text, at):
            options[(option[1] or option[3]).lower()] = (option[2] or option[4]).lower()
            at = option.end()
        if not (name := _text(text[at:])):
            return None
        beside = entry.file  # Some exporters count from the OBJ file instead.
        if not find_companion(beside, name):
            name = name.partition(" #")[0].strip('" ')
            if not find_companion(beside, name) and find_companion(self._model, name):
                beside = self._model
        texture = self._texture(beside, name)
        return _Map(texture, options) if texture else None

    def _settings(self, entry: _Definition, textured: bool) -> dict[str, Any]:
        maps = self._maps(entry) if textured else {}
        if unread := _unread(entry):
            warn(entry.file, f"its materials are drawn without {listed(map(_text, unread))}.")
        if not textured and any(word.startswith(b"map_") for word in entry.maps):
            warn(self._model, "its shapes that have no UVs are drawn without their maps.")
        mapped = {word for word in _FACTOR_MAPS if textured and self._map(entry, word)}
        settings = _factors(entry, mapped)
        if "normal" in maps:
            settings["normal_scale"] = numbers(maps["normal"].options.get(b"bm", b"1"))[0]
        mappings = {channel: _mapping(own.options) for channel, own in maps.items()}
        return settings | {
            "textures": {channel: _wrapped(own) for channel, own in maps.items()},
            "mappings": {channel: own for channel, own in mappings.items() if own != UVMapping()},
        }

    def _maps(self, entry: _Definition) -> dict[str, _Map]:
        maps = {name: self._map(entry, *channel.mtl) for name, channel in CHANNELS.items()}
        color, opacity = maps["color"], self._map(entry, b"map_d")
        if opacity and not (color and color.texture is opacity.texture):
            alpha = 3 if opacity.texture.batch_key.image.translucent else 0
            maps["color"] = _packed((color, 0), (color, 1), (color, 2), (opacity, alpha))
        rough, metal = self._map(entry, b"map_pr"), self._map(entry, b"map_pm")
        if rough or metal:
            maps["metallic_roughness"] = _packed((None, 0), (rough, 0), (metal, 0))
        if (normal := maps["normal"]) and not _holds_normals(normal.texture):
            warn(entry.file, "its bump maps of heights are left out. Bake them into normal maps.")
            del maps["normal"]
        return {channel: own for channel, own in maps.items() if own}


def _entries(path: Path) -> dict[bytes, _Definition]:
    entries, entry = {}, _Definition(path, {}, {})
    for number, line in enumerate(tidy(content(path)).split(b"\n"), 1):
        keyword, _, rest = line.partition(b" ")
        keyword, rest = keyword.lower(), rest.strip()
        if keyword == b"newmtl":
            entry = entries[rest] = _Definition(path, {}, {})
        elif keyword not in _NUMERIC or rest.lower().startswith((b"spectral", b"xyz")):
            entry.maps[keyword] = rest
        else:
            values = numbers(rest.partition(b"#")[0].removeprefix(b"-halo")).tolist()
            if not values or not all(map(math.isfinite, values)):
                raise BadValueError(f"Line {number}, {quote(line)}, lacks a finite number.")
            entry.values[keyword] = (values * 3)[:3]  # One number stands for a grey.
    return entries


def _unread(entry: _Definition) -> list[bytes]:
    """The statements that would have changed its look."""
    maps = entry.maps
    words = [word for word in _UNREAD if maps.get(word)]
    words += [word for word in _LAYERS if maps.get(word, b"").strip(b"0. ")]
    words += [word for word in (b"kd", b"ke") if word in maps]  # As spectra, or in CIE XYZ.
    own = maps.get(b"map_ka") not in (None, b"", maps.get(b"map_kd"))  # Most repeat the colour map.
    return [_SPELLINGS.get(word, word) for word in words + [b"map_ka"] * own]


def _factors(entry: _Definition, mapped: set[bytes]) -> dict[str, Any]:
    """`mapped` has those of `_FACTOR_MAPS` whose images were read."""
    values = entry.values

    def first(keyword: bytes, default: float) -> float:
        return values.get(keyword, [default])[0]

    color = values.get(b"kd", list(CLAY[:3]))
    if b"map_kd" in mapped and not (b"kd" in values and any(color)):
        color = [1, 1, 1]  # Maya writes black beside a map.
    # Tr is 1 - d, but some exporters write d there. None of them means a wholly clear surface.
    alpha = first(b"d", 1 - first(b"tr", 0) or 1) or float(b"map_d" in entry.maps)
    settings: dict[str, Any] = {"color": np.clip([*color, alpha], 0, 1)}
    if max(glow := values.get(b"ke", [0])) > 0:
        peak = max(1, *glow)
        settings |= {"emissive": np.divide(glow, peak).clip(0), "emissive_strength": peak}
    shiny = max(values.get(b"ks", [0])) > 0 and first(b"illum", 2) >= 2 and first(b"ns", 0) > 1
    if b"pr" in values or b"pm" in values or mapped & {b"map_pr", b"map_pm"}:
        for name, key, default in (("roughness", b"pr", 0.5), ("metallic", b"pm", 0)):
            settings[name] = 1 if b"map_" + key in mapped else min(max(first(key, default), 0), 1)
    elif shiny:  # The roughness whose highlight is as wide as that of the exponent.
        settings["roughness"] = (2 / (first(b"ns", 0) + 2)) ** 0.25
    return settings


def _packed(*channels: tuple[_Map | None, int]) -> _Map:
    """One image, from a channel of each of some maps. A missing map gives white."""
    from PIL import Image

    maps = [own for own, _ in channels if own]
    size = max((own.texture.size for own in maps), key=math.prod)

    def plane(own: _Map | None, channel: int) -> Array:
        if own is None:
            return np.full(size[::-1], 255, np.uint8)
        return np.asarray(Image.fromarray(to_rgba8(own.texture.pixels)[..., channel]).resize(size))

    return _Map(Texture(np.dstack([plane(*channel) for channel in channels])), maps[0].options)


def _holds_normals(texture: Texture) -> bool:
    """A bump map should hold heights, which are grey, but most hold normals, which are blue."""
    red, _, blue, _ = to_rgba8(texture.pixels[::8, ::8]).mean(axis=(0, 1))
    return bool(blue > red + 16)


def _mapping(options: dict[bytes, bytes]) -> UVMapping:
    u, v = map(float, numbers(options.get(b"o", b"0") + b" 0")[:2])
    wide, high = map(float, numbers(options.get(b"s", b"1") + b" 1")[:2])
    return UVMapping(offset=(u, 1 - high - v), scale=(wide, high))  # Ours count from the top.


def _wrapped(own: _Map) -> Texture:
    clamped = own.options.get(b"clamp") == b"on"
    if not clamped and _mapping(own.options) == UVMapping():
        return own.texture
    texture = own.texture.copy()
    texture.wrap = "clamp" if clamped else "repeat"
    return texture


def _loosely(name: bytes) -> bytes:
    """A name, less what editing by hand changes: letter case, spacing and a comment."""
    return b" ".join(re.split(rb" #(?!\d)", name)[0].lower().split())


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
