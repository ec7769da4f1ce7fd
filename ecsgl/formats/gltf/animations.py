"""Animations as clips, on the nodes, materials, lights and cameras that the scene has."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.clips import FIELDS, Clip, Track
from ecsgl.components.animation.properties import PROPERTIES
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.gltf import pointers
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.pointers import LIGHTS, POINTER, Moved

_POINTER = re.compile(r"/(?:extensions/KHR_lights_punctual/)?([a-z]+)/([0-9]{1,9})/([\w/]+)")
_WEIGHTS = re.compile(r"weights(\.[0-9]{1,9})?")
_PATHS = {
    "nodes": pointers.NODE,
    "meshes": {},
    "materials": pointers.MATERIAL,
    "cameras": pointers.CAMERA,
    "lights": pointers.LIGHT,
}
_OF_THE_VIEW = ("perspective.aspectRatio", "orthographic.xmag")
_WEIGHT = Moved("weight")


class _Aim(NamedTuple):
    owner: Entry
    path: str
    moved: Moved


class Animations:
    """It is told what the file's objects have become, and then makes their tracks."""

    def __init__(self, container: Container, accessors: Accessors) -> None:
        self._container, self._accessors, root = container, accessors, container.root
        self._aims = {
            channel: aim
            for animation in root.children("animations")
            for channel in animation.children("channels")
            if (aim := self._aim(channel.child("target")))
        }
        self.paths: dict[Entry, set[str]] = {}  # Of each object, what is moved.
        for owner, path, _ in self._aims.values():
            self.paths.setdefault(owner, set()).add(path)
        self._made: dict[Entry, list[tuple[int, Any]]] = defaultdict(list)
        self._weights: dict[Entry, list[dict[int, float]]] = defaultdict(list)
        self.assets: list[Any] = []  # The materials, lights and cameras that are moved.

    def note_node(self, entry: Entry, **rests: Any) -> None:
        if entry in self.paths:
            self._made[entry].append((entry.index, rests))

    def note_asset(self, entry: Entry, number: int, asset: Any) -> None:
        """The model's node of that number carries it."""
        if entry in self.paths:
            self._made[entry].append((number, asset))
            self.assets.append(asset)

    def note_weights(self, entry: Entry, rests: dict[int, float]) -> None:
        """By the numbers of the model's nodes that hold them."""
        self._weights[entry].append(rests)

    def animator(self, exposure: float) -> Animator:
        places: dict[int, int] = {}  # Of each node, among the animator's targets.
        clips = [
            Clip(entry.name or f"clip {entry.index}", self._tracks(entry, places, exposure))
            for entry in self._container.root.children("animations")
        ]
        return Animator(clips, places)

    def _tracks(self, animation: Entry, places: dict[int, int], exposure: float) -> list[Track]:
        tracks = []
        for channel in filter(self._aims.__contains__, animation.children("channels")):
            field, scale = (aim := self._aims[channel]).moved
            scale *= exposure if field == "light.intensity" else 1
            for rests in self._targets(aim):
                sampler = channel.follow("sampler", animation.children("samplers"))
                how = sampler.option("interpolation", pointers.INTERPOLATIONS, "LINEAR")
                each = len(rests) * (1 + 2 * (how == "cubic"))
                times, values = self._keys(sampler, field, each, "node" in channel.child("target"))
                self._container.spend(16 * values.size, channel)
                for index, (number, rest) in enumerate(rests.items()):
                    own = values[index :: len(rests)].reshape(-1, *FIELDS[field].kind.shape) * scale
                    with sampler.blamed():
                        place = places.setdefault(number, len(places))
                        tracks.append(Track(place, field, times, own, how, rest=rest))
        return tracks

    def _keys(self, sampler: Entry, field: str, each: int, plain: bool) -> tuple[Any, Any]:
        """Integers in a `plain` channel can only be fractions. A pointer's may be whole."""
        kind = "".join(f"VEC{width}" for width in FIELDS[field].kind.shape) or "SCALAR"
        times = self._accessors.read(sampler, "input", "SCALAR")[:, 0]
        unit = plain and field in ("rotation", "weight")
        values = self._accessors.read(sampler, "output", kind, unit=unit)
        if len(values) != each * len(times):
            raise BadValueError(
                f"It is inconsistent: {sampler.where} has {len(values):,} values, "
                f"and its {len(times):,} times need {each * len(times):,}."
            )
        return times, values != 0 if field == "visible" else values

    def _targets(self, aim: _Aim) -> Iterator[dict[int, Any]]:
        """Rest values by the number of a node: several, where one sampler has keys for them all."""
        field = aim.moved.field
        if aim.moved is _WEIGHT:
            one = aim.path.partition(".")[2]
            chosen = slice(int(one), int(one) + 1) if one else slice(None)
            yield from filter(None, (dict([*w.items()][chosen]) for w in self._weights[aim.owner]))
            return
        for number, made in self._made[aim.owner]:
            yield {number: made[field] if isinstance(made, dict) else PROPERTIES[field].read(made)}

    def _aim(self, target: Entry) -> _Aim | None:
        path, root = target.get("path", checks.text, ""), self._container.root
        if "node" in target and (moved := _moved("nodes", path)):
            return _Aim(target.follow("node", "nodes"), path, moved)
        pointer = target.extension(POINTER).get("pointer", checks.text, "")
        if (found := _POINTER.fullmatch(pointer)) and (kind := found[1]) in _PATHS:
            owners = (root.extension(LIGHTS) if kind == "lights" else root).children(kind)
            if (path := found[3].replace("/", ".")) in _OF_THE_VIEW:
                return None
            if int(found[2]) < len(owners) and (moved := _moved(kind, path)):
                return _Aim(owners[int(found[2])], path, moved)
        if pointer:
            self._container.warn(f"its animation of {pointer[:200]} ({POINTER}) is left out.")
        return None


def _moved(kind: str, path: str) -> Moved | None:
    weighs = kind in ("nodes", "meshes") and _WEIGHTS.fullmatch(path)
    return _WEIGHT if weighs else _PATHS[kind].get(path)
