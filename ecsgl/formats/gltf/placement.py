"""The transforms of nodes and of their instances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ecsgl.components.spatial.hierarchy import Tint
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.materials import srgb
from ecsgl.maths.linalg import Floats, matrix_quaternions

_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_IDENTITY = np.eye(4).ravel()


def transforms(node: Entry) -> list[Transform]:
    """One, unless a matrix shears or flattens: that takes an outer and an inner one."""
    if "matrix" not in node or ((items := node.numbers("matrix", _IDENTITY)) == _IDENTITY).all():
        position, rotation, scale = (node.numbers(*item) for item in _DEFAULTS.items())
        with node.blamed():
            return [Transform(position, rotation, scale)]
    return decomposed(items.reshape(4, 4).T)


def decomposed(matrix: Floats) -> list[Transform]:
    basis, position = matrix[:3, :3], matrix[:3, 3]
    scale = np.linalg.norm(basis, axis=0) * (-1 if np.linalg.det(basis) < 0 else 1, 1, 1)
    turn = basis / scale
    if abs(turn.T @ turn - np.eye(3)).max() < 1e-5:
        return [Transform(position, matrix_quaternions(turn), scale)]
    outer, scale, inner = np.linalg.svd(basis)
    hands = np.linalg.det(outer), np.linalg.det(inner)
    return [
        Transform(position, matrix_quaternions(outer * hands[0]), scale * hands[0] * hands[1]),
        Transform(rotation=matrix_quaternions(inner * hands[1])),
    ]


def instances(
    attributes: Entry, accessors: Accessors, count: Callable[[int], None]
) -> list[tuple[Any, ...]] | None:
    """The components of each, or None. `count` is told how many, before they are made."""
    given = {
        key: accessors.read(attributes, key.upper(), f"VEC{len(default)}", unit=key == "rotation")
        for key, default in _DEFAULTS.items()
        if key.upper() in attributes
    }
    if "_COLOR_0" in attributes:  # As three.js writes them.
        given["color"] = srgb(accessors.read(attributes, "_COLOR_0", "VEC3", "VEC4", unit=True))
    if not given:
        return None
    if len(lengths := set(map(len, given.values()))) > 1:
        raise BadValueError(f"It is inconsistent: {attributes.where} differ in their counts.")
    count(length := lengths.pop())
    with attributes.blamed():
        columns = [
            checks.all_finite(key, given[key]).tolist() if key in given else [default] * length
            for key, default in _DEFAULTS.items()
        ]
        tints = [map(Tint, given["color"].tolist())] if "color" in given else []
        return list(zip(map(Transform, *columns), *tints, strict=True))
