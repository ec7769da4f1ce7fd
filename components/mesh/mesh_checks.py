"""Validation of a mesh's arrays: their shapes, types and indices."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.ecs.parts import Array
from ecsgl.imaging.colors import as_colors
from ecsgl.maths.datum import as_positions, is_far

ATTRIBUTE = "attributes."  # Keeps the user's names apart from the mesh's own.
MAX_INFLUENCES = 32  # Joints that one vertex follows.
MORPHS = {  # The width of each.
    **dict.fromkeys(("morph_positions", "morph_normals", "morph_tangents"), 3),
    "morph_colors": 4,
    **dict.fromkeys(("morph_uvs", "morph_uvs2"), 2),
}
RIGGING = ("joints", "weights", *MORPHS)
_WIDTHS = {"positions": (3, 2), "normals": (3,), "uvs": (2,), "uvs2": (2,), "faces": (3, 4, 2)}


def as_array(name: str, value: Any) -> Array:
    """A checked copy of one of a mesh's arrays, in the type that it is stored in."""
    label = f"Mesh.{name}"
    if name.startswith(ATTRIBUTE):
        return _attribute(label, value)
    if name in RIGGING:
        return _rigging(label, name, value)
    if name == "face_materials":
        return _face_materials(label, value)
    array = as_colors(label, value) if name == "colors" else checks.numbers(label, value)
    widths = _WIDTHS.get(name, (4,))
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        shapes = " or ".join(f"(n, {width})" for width in widths)
        hint = " Pass its transpose." if array.ndim == 2 and len(array) in widths else ""
        raise BadValueError(f"{label} must have shape {shapes}, not {np.shape(value)}.{hint}")
    if name == "faces":
        return _faces(array)
    narrow = checks.all_finite(label, checks.as_float32(array))
    return as_positions(array) if name == "positions" and is_far(narrow) else narrow


def attribute_arrays(attributes: Any) -> dict[str, Any]:
    if not isinstance(attributes, Mapping) or not all(isinstance(k, str) for k in attributes):
        raise BadTypeError(f"Mesh.attributes must map names to arrays, not {brief(attributes)}.")
    return {ATTRIBUTE + name: value for name, value in attributes.items()}


def _attribute(label: str, value: Any) -> Array:
    array = checks.numbers(label, value)
    if array.shape[1:] not in ((), (1,), (2,), (3,), (4,)) or not array.ndim:
        raise BadValueError(f"{label} must have 1 to 4 numbers a vertex, not shape {array.shape}.")
    if array.dtype.kind == "f":
        return checks.as_float32(array)
    whole = array.astype(np.int32, "C")
    if (whole != array).any():
        raise BadValueError(f"{label} holds integers beyond 32 bits, signed. Pass floats instead.")
    return whole


def _rigging(label: str, name: str, value: Any) -> Array:
    array = checks.all_finite(label, checks.as_float32(checks.numbers(label, value)))
    if name in MORPHS:
        if array.ndim != 3 or array.shape[2] != MORPHS[name] or not array.shape[1]:
            raise BadValueError(
                f"{label} must have shape (vertices, targets, {MORPHS[name]}), not {array.shape}. "
                "np.stack(targets, axis=1) gives that."
            )
        return array
    if array.ndim != 2 or not 1 <= array.shape[1] <= MAX_INFLUENCES:
        raise BadValueError(
            f"{label} must have shape (vertices, 1 to {MAX_INFLUENCES}), not {array.shape}."
        )
    if (array < 0).any() or (name == "joints" and ((array % 1 != 0) | (array >= 2**24)).any()):
        kind = "whole numbers" if name == "joints" else "numbers"
        raise BadValueError(f"{label} must hold {kind} from 0 up, not {brief(value)}.")
    return array.astype(np.int32) if name == "joints" else array


def _face_materials(label: str, value: Any) -> Array:
    array = checks.numbers(label, value)
    if array.ndim != 1 or not ((array >= 0) & (array < 2**31) & (array == np.floor(array))).all():
        raise BadValueError(
            f"{label} must be a number from 0 up for each face, not {brief(value)}."
        )
    return array.astype(np.int32)


def _faces(array: Array) -> Array:
    if array.dtype.kind == "b" or (array.dtype.kind == "f" and (array != array.round()).any()):
        raise BadTypeError(f"Mesh.faces must hold vertex numbers, not {brief(array)}.")
    _check_range(array, 2**32, "vertices are numbered from 0.")
    return array.astype(np.uint32, order="C")


def _check_range(faces: Array, count: int, rule: str) -> None:
    if faces.size and not 0 <= faces.min().item() <= faces.max().item() < count:
        row, corner = np.argwhere((faces < 0) | (faces >= count))[0]
        raise BadValueError(f"Mesh.faces: face {row} uses vertex {faces[row, corner]}, but {rule}")


def check_faces(faces: Array, count: int) -> None:
    _check_range(
        faces,
        count,
        f"there are only {count} vertices, numbered from 0. If your data counts from 1, pass "
        "faces - 1. To change several arrays at once, use mesh.update(...).",
    )


def check_together(arrays: Mapping[str, Array], *, faces: bool) -> None:
    """The rules between arrays. `faces` says whether those need a look."""
    count = len(arrays["positions"])
    for name, array in arrays.items():
        if name == "face_materials":
            if len(array) != (wanted := len(arrays.get("faces", ()))):
                raise BadValueError(
                    f"Mesh.{name} has {len(array)} rows, but there are {wanted} faces. "
                    "To change several arrays at once, use mesh.update(...)."
                )
        elif name != "faces" and len(array) != count:
            raise BadValueError(
                f"Mesh.{name} has {len(array)} rows, but there are {count} vertices. "
                "To change several arrays at once, use mesh.update(...)."
            )
    if np.shape(arrays.get("joints", ())) != np.shape(arrays.get("weights", ())):
        raise BadValueError(
            "Mesh.joints and Mesh.weights go together, and must have one shape. "
            "To change both, use mesh.update(...)."
        )
    morphs = [name for name in MORPHS if name in arrays]
    if len({arrays[name].shape[1] for name in morphs}) > 1:
        raise BadValueError(f"Mesh.{', '.join(morphs)} must have the same number of targets.")
    if faces and "faces" in arrays:
        check_faces(arrays["faces"], count)


def check_value_count(values: int, count: int, times: int, per: str = "vertex") -> None:
    """Of one step of an overlay that has `times` of them."""
    if values != count:
        things, other = ("vertices", "face") if per == "vertex" else ("faces", "vertex")
        advice = (
            "Time is the first axis: pass values.T."
            if times == count
            else f'It needs one for each {per}, or per="{other}". To change both, give the entity '
            "new ones with world.add(entity, mesh, overlays), or take its Overlays off meanwhile."
        )
        raise BadValueError(
            f"An Overlay has {values:,} values, but its mesh has {count:,} {things}. {advice}"
        )
