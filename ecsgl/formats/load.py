"""Choosing a reader by a file's suffix."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ecsgl.core.errors import FormatError
from ecsgl.core.files import PathLike, as_path, reading
from ecsgl.formats.companions import one_warning
from ecsgl.formats.gltf.nodes import read_gltf
from ecsgl.formats.meshes.obj import read_obj
from ecsgl.formats.meshes.ply import read_ply
from ecsgl.formats.meshes.stl import read_stl
from ecsgl.formats.model import Model, Node
from ecsgl.formats.neuro.gifti import read_gifti
from ecsgl.formats.neuro.nifti import read_nifti
from ecsgl.formats.tiled.level import read_level

READERS: dict[str, Callable[[Path], Node]] = {
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".gii": read_gifti,
    ".gii.gz": read_gifti,
    ".nii": read_nifti,
    ".nii.gz": read_nifti,
    ".tmx": lambda file: read_level(file).model.root,
    ".tmj": lambda file: read_level(file).model.root,
}


def load(path: PathLike) -> Model:
    """Read a model file. Nothing is spawned until `model.spawn(world)`."""
    # A file's numbers may overflow on their way to the checks, which then name them.
    with one_warning(as_path(path)), reading(path, "a model") as file, np.errstate(all="ignore"):
        for suffix, read in READERS.items():
            if file.name.lower().endswith(suffix):
                return Model(file.name[: -len(suffix)], read(file))
        raise FormatError(f"{file}: the name must end in one of {', '.join(READERS)}.")
