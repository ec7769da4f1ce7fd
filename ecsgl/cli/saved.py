"""Saved worlds in the commands, which have none of the classes of the program that saved them."""

from __future__ import annotations

import warnings
from collections import Counter
from pathlib import Path
from typing import Any, Literal

import numpy as np

import ecsgl as eg
from ecsgl.components.mesh.geometry import triangles

SUFFIX = ".ecsgl"
KNOWN_ONLY = {"*": None}


def is_saved(file: Path) -> bool:
    """By its name, or as a zip that is no model."""
    try:
        if file.suffix.lower() == SUFFIX or not file.is_file():
            return file.suffix.lower() == SUFFIX
        with file.open("rb") as stream:
            return stream.read(4) == b"PK\3\4" and file.suffix.lower() not in (".stl", ".3mf")
    except OSError:
        return False


def load(file: Path) -> eg.World:
    return eg.World.load(file, migrate=KNOWN_ONLY)


def up_of(file: Path) -> Literal["y", "z"]:
    with warnings.catch_warnings(action="ignore"):  # They come again, when it is shown.
        return "y" if load(file).up.y else "z"


def facts(world: eg.World) -> dict[str, Any]:
    entities, counts = list(world), Counter[str]()
    for entity in entities:
        counts.update(
            cls.__name__ for cls in world.store.archetype_at[world.store.slot_of[entity]].types
        )
    meshes = Counter(mesh for _, (mesh,) in world.query(eg.Mesh))
    return {
        "entities": len(entities),
        "triangles": sum(_triangles(mesh) * users for mesh, users in meshes.items()),
        "components": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
    }


def _triangles(mesh: eg.Mesh) -> int:
    faces = (mesh.steps[0] if mesh.steps else mesh).faces
    return 0 if faces is None or faces.shape[1] < 3 else len(triangles(np.asarray(faces)))
