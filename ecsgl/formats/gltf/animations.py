"""Animations as clips, on the nodes that the scene has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.clips import Clip, Track
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry

_PATHS = {
    "translation": ("position", "VEC3"),
    "rotation": ("rotation", "VEC4"),
    "scale": ("scale", "VEC3"),
    "weights": ("weight", "SCALAR"),
}
_POINTER = re.compile(rf"/nodes/([0-9]{{1,9}})/({'|'.join(_PATHS)})")
_INTERPOLATIONS = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}


class AnimationTarget(NamedTuple):
    number: int  # Of the model's node.
    rest: Any


Targets = Mapping[
    tuple[Entry, str], list[AnimationTarget]
]  # By node and field. Weights have several.


def read_animator(container: Container, accessors: Accessors, targets: Targets) -> Animator:
    places: dict[int, int] = {}  # Of each node, among the animator's targets.

    def tracks(animation: Entry, channel: Entry) -> Iterator[Track]:
        if (aim := _aim(container, channel.child("target"))) is None:
            return
        field, kind = _PATHS[aim[1]]
        if not (moved := targets.get((aim[0], field))):
            return
        sampler = channel.follow("sampler", animation.children("samplers"))
        interpolation = sampler.option("interpolation", _INTERPOLATIONS, "LINEAR")
        times = accessors.read(sampler, "input", "SCALAR")[:, 0]
        values = accessors.read(sampler, "output", kind, unit=field in ("rotation", "weight"))
        needed = len(times) * len(moved) * (3 if interpolation == "cubic" else 1)
        if len(values) != needed:
            raise BadValueError(
                f"It is inconsistent: {sampler.where} has {len(values):,} values, "
                f"and its {len(times):,} times need {needed:,}."
            )
        container.spend(16 * values.size, channel)
        for index, (number, rest) in enumerate(moved):
            own = values[index :: len(moved), 0] if field == "weight" else values
            with sampler.blamed():
                place = places.setdefault(number, len(places))
                track = Track(place, field, times, own, interpolation, rest=rest)
            yield track

    clips = [
        Clip(
            entry.name or f"clip {entry.index}",
            [track for channel in entry.children("channels") for track in tracks(entry, channel)],
        )
        for entry in container.root.children("animations")
    ]
    return Animator(clips, places)


def _aim(container: Container, target: Entry) -> tuple[Entry, str] | None:
    """The node and the path that a channel moves."""
    path = target.get("path", checks.text, "")
    if "node" in target and path in _PATHS:
        return target.follow("node", "nodes"), path
    pointer = target.extension("KHR_animation_pointer").get("pointer", checks.text, "")
    nodes, found = container.root.children("nodes"), _POINTER.fullmatch(pointer)
    if found and int(found[1]) < len(nodes):
        return nodes[int(found[1])], found[2]
    if pointer:
        container.warn(f"its animation of {pointer[:200]} (KHR_animation_pointer) is left out.")
    return None
