"""Clips as animations. Those of one name, in several animators, become one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.clips import NAMES, Clip
from ecsgl.ecs.parts import Array
from ecsgl.formats.export.document import Document, Json, within
from ecsgl.formats.export.materials import has
from ecsgl.formats.gltf import pointers
from ecsgl.formats.gltf.pointers import POINTER, TRANSFORM
from ecsgl.maths.linalg import normalized

_HOW = {how: name for name, how in pointers.INTERPOLATIONS.items()}
_TABLES = (pointers.NODE, pointers.LIGHT, pointers.CAMERA, pointers.MATERIAL)
_PATHS: dict[str, list[tuple[str, float]]] = defaultdict(list)  # By the field of a track.
for _path, _moved in (item for table in _TABLES for item in table.items()):
    _PATHS[_moved.field].append((_path, _moved.scale))


class Animated(NamedTuple):
    """An object of the file that an entity's tracks move."""

    home: str  # Its list, as in a pointer.
    number: int
    json: Json
    tint: Any = 1.0


class _Keys(NamedTuple):
    times: Array
    values: Array  # (values, items)
    how: str


class Clips:
    """Fill in `targets` and `weights`, and then `write`."""

    def __init__(self, document: Document) -> None:
        self._document = document
        # By entity, and "material", "light", "camera" or "" for its node.
        self.targets: dict[tuple[int, str], list[Animated]] = defaultdict(list)
        self.weights: dict[int, list[tuple[int, int]]] = defaultdict(list)  # Nodes, and which.

    def write(self, animators: dict[int, Animator]) -> None:
        merged: dict[tuple[str, int], dict[tuple[str, int, str], _Keys]] = defaultdict(dict)
        for self._document.entity, animator in animators.items():
            seen = Counter[str]()
            for clip in animator.clips:
                seen[clip.name] += 1
                merged[clip.name, seen[clip.name]].update(self._channels(clip, animator.targets))
        for (name, _), channels in merged.items():
            if channels:
                aims = [{"sampler": n, "target": _aim(*one)} for n, one in enumerate(channels)]
                samplers = list(map(self._sampler, channels.values()))
                self._document.add(
                    "animations", {"name": name, "channels": aims, "samplers": samplers}
                )

    def _channels(
        self, clip: Clip, entities: tuple[int, ...]
    ) -> Iterator[tuple[tuple[str, int, str], _Keys]]:
        weights: dict[int, dict[int, _Keys]] = defaultdict(dict)
        for curves in clip.curves:
            field = NAMES[curves.field]
            for place, values in zip(curves.targets.tolist(), curves.values, strict=True):
                keys = _Keys(curves.times, values, curves.interpolation)
                if field != "weight":
                    yield from self._moving(entities[place], field, keys)
                for node, which in self.weights[entities[place]] if field == "weight" else ():
                    weights[node][which] = keys
        for node, own in weights.items():
            if whole := _together(own, self._document.json["nodes"][node]["weights"]):
                yield ("nodes", node, "weights"), whole
            else:
                yield from ((("nodes", node, f"weights.{n}"), keys) for n, keys in own.items())

    def _moving(
        self, entity: int, field: str, keys: _Keys
    ) -> Iterator[tuple[tuple[str, int, str], _Keys]]:
        if field == "visible":
            keys = _visibility(keys)
        elif field == "rotation":
            each, values = 3 if keys.how == "cubic" else 1, keys.values.copy()
            values[each // 2 :: each] = normalized(values[each // 2 :: each])
            keys = keys._replace(values=values)
        for target in self.targets[entity, field.partition(".")[0] if "." in field else ""]:
            found = next((one for one in _PATHS[field] if _make_room(target.json, one[0])), None)
            if found is None:
                self._document.lose(f"a track of {field}")
                continue
            by = (target.tint if field == "material.color" else 1) * np.array(1 / found[1])
            own = keys if field == "visible" else keys._replace(values=keys.values * by)
            yield (target.home, target.number, found[0]), own

    def _sampler(self, keys: _Keys) -> Json:
        times, values, how = keys.times.clip(0).astype(np.float32), keys.values, keys.how
        if (np.diff(times) <= 0).any():  # A jump is two keys at one time, which glTF forbids.
            steps = np.arange(len(times), dtype=np.int32)
            times = (np.maximum.accumulate(abs(times).view(np.int32) - steps) + steps).view("f4")
        if how == "cubic" and len(times) == 1:
            values, how = values.reshape(3, -1, values.shape[1])[1], "step"
        accessor = self._document.accessor
        output = accessor(values, "values", "u1" if values.dtype == bool else "<f4")
        return {
            "input": accessor(times, "times", bounded=True),
            "output": output,
            "interpolation": _HOW[how],
        }


def _aim(home: str, number: int, path: str) -> Json:
    if home == "nodes" and "." not in path:
        return {"node": number, "path": path}
    pointer = f"/{home}/{number}/{path.replace('.', '/')}"
    return {"path": "pointer", "extensions": {POINTER: {"pointer": pointer}}}


def _make_room(owner: Json, path: str) -> bool:
    """A pointer's object must be there. An extension can be added, but a map or a lens cannot."""
    *parents, key = path.split(".")
    needed = parents
    if TRANSFORM in parents or parents[-2:-1] == ["extensions"]:
        needed = parents[:-2]
    unlit = has(owner, "extensions", "KHR_materials_unlit") and parents[:1] == ["extensions"]
    defaultless = key in ("range", "zfar", "alphaCutoff", "attenuationDistance")
    if unlit or not has(owner, *needed) or (defaultless and not has(owner, *parents, key)):
        return False
    within(owner, *parents)
    return True


def _visibility(keys: _Keys) -> _Keys:
    """Steps, where the line between two keys passes a half."""
    times, values = keys.times, keys.values[1::3, 0] if keys.how == "cubic" else keys.values[:, 0]
    shown = values >= 0.5
    if keys.how != "step":
        flips, times = np.flatnonzero(shown[1:] != shown[:-1]), times.copy()
        early = (values[flips + 1] - 0.5) / np.diff(values)[flips] * np.diff(times)[flips]
        times[flips + 1] -= early
        times, shown = np.append(times, keys.times[-1]), np.append(shown, shown[-1])
    return _Keys(times, shown[:, None], "step")


def _together(tracks: dict[int, _Keys], rests: list[float]) -> _Keys | None:
    """All the weights of a node as one channel, which needs no extension, if that is exact."""
    (how, *other), times = {one.how for one in tracks.values()}, next(iter(tracks.values())).times
    alike = all(np.array_equal(one.times, times) for one in tracks.values())
    jumps = any((np.diff(one.times) == 0).any() for one in tracks.values())
    if other or not (alike or (how == "linear" and not jumps)):
        return None
    if not alike:
        times = np.unique(np.concatenate([one.times for one in tracks.values()]))
    rows = np.tile(np.outer([0, 1, 0] if how == "cubic" else [1], rests), (len(times), 1))
    for which, one in tracks.items():
        rows[:, which] = (
            one.values[:, 0] if alike else np.interp(times, one.times, one.values[:, 0])
        )
    return _Keys(times, rows.reshape(-1, 1), how)
