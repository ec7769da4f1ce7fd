"""Choosing a reader by a file's suffix."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ecsgl.core.errors import FormatError
from ecsgl.core.files import PathLike, as_path, reading
from ecsgl.formats.companions import one_warning
from ecsgl.formats.gltf.nodes import read_gltf
from ecsgl.formats.meshes.assimp import read_with_assimp
from ecsgl.formats.meshes.obj import read_obj
from ecsgl.formats.meshes.ply import read_ply
from ecsgl.formats.meshes.stl import read_stl
from ecsgl.formats.model import Model, Node
from ecsgl.formats.neuro import freesurfer
from ecsgl.formats.neuro.gifti import read_gifti
from ecsgl.formats.neuro.images import is_nibabels
from ecsgl.formats.neuro.nifti import read_nifti
from ecsgl.formats.neuro.tracts import read_tracts
from ecsgl.formats.tiled.level import read_level

READERS: dict[str, Callable[[Path], Node]] = {
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    **dict.fromkeys((".dae", ".fbx", ".3mf"), read_with_assimp),
    ".gii": read_gifti,
    ".gii.gz": read_gifti,
    ".nii": read_nifti,
    ".nii.gz": read_nifti,
    ".mgh": read_nifti,
    ".mgz": read_nifti,
    ".trk": read_tracts,
    ".tck": read_tracts,
    ".tmx": lambda file: read_level(file).model.root,
    ".tmj": lambda file: read_level(file).model.root,
}
_ELSEWHERE = {
    ".ecsgl": " For a saved world, use World.load or world.restore.",
    **dict.fromkeys((".hdr", ".exr"), " For a sky, use Environment(path)."),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), " For an image, use Texture.load."),
}


def load(path: PathLike | Any) -> Model:
    """Read a model file, or an object of nibabel's. Nothing is spawned until `model.spawn`."""
    if is_nibabels(path):
        other = read_gifti if hasattr(path, "darrays") else read_tracts
        return Model(type(path).__name__, (read_nifti if hasattr(path, "dataobj") else other)(path))
    # A file's numbers may overflow on their way to the checks, which then name them.
    with one_warning(as_path(path)), reading(path, "a model") as file, np.errstate(all="ignore"):
        for suffix, read in READERS.items():
            if file.name.lower().endswith(suffix):
                return Model(file.name[: -len(suffix)], read(file))
        if freesurfer.is_surface(file):
            return Model(file.name, freesurfer.read_surface(file))
        if freesurfer.is_curvature(file) or file.suffix == ".annot":
            raise FormatError(f"{file} holds values at vertices. Use ecsgl.load_values.")
        hint = _ELSEWHERE.get(file.suffix.lower(), "")
        raise FormatError(f"{file}: the name must end in one of {', '.join(READERS)}.{hint}")
