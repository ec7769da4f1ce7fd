"""Validation: whether a mesh, a material and its shader fit together."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.snippets import Code, Declarations
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh import instances
from ecsgl.components.mesh.drawable import Drawable
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.components.mesh.mesh_checks import ATTRIBUTE
from ecsgl.core.errors import BadValueError, suggest

# By name, so that a scene without them does not import them.
_GUIDES = frozenset({"Axes", "OrientationLetters", "ScaleBar", "Title"})
_FITTED = _GUIDES.union(
    {"Billboard", "Instances", "Material", "MaterialTable", "Overlays", "Sprite", "Volume"}
)


@lru_cache(maxsize=256)
def fitted(types: tuple[type, ...]) -> dict[str, Any]:
    """Those that must fit the rest of their entity, by name."""
    own = (cls for cls in types if cls.__module__.startswith("ecsgl."))
    return {cls.__name__: cls for cls in own if cls.__name__ in _FITTED}


def check_entity(components: Mapping[type, Any]) -> None:
    """What can be told before a frame. Other drawables, and later edits, are checked in one."""
    get, named = components.get, fitted(tuple(components))
    mesh, material = get(Mesh), get(Material)
    table = get(named["MaterialTable"]) if "MaterialTable" in named else None
    if "Sprite" in named and any(map(isinstance, components.values(), repeat(Drawable))):
        raise BadValueError(
            "An entity cannot have a Sprite and a mesh, text or shape. Give one of them an entity "
            "of its own, with Parent(...)."
        )
    for cls, one in components.items() if "Billboard" in named else ():
        flat = isinstance(one, Drawable) and getattr(cls, "planar", None) is True
        if flat or cls in (named.get("Sprite"), named.get("Volume")):
            refuse_billboard(one)
    for guide in _GUIDES.intersection(named):
        if any(isinstance(one, Drawable) and not one.default_space for one in components.values()):
            raise BadValueError(
                f"An entity cannot have {guide} and a mesh, text or shape. Spawn {guide}() on an "
                "entity of its own."
            )
    if "Instances" in named:
        if "Volume" in named:
            check_repeatable(components[named["Volume"]], components[named["Instances"]])
        for component in components.values():
            if isinstance(component, instances.Instancing):
                component.check_beside(components)
    if mesh is None:
        return
    if "Overlays" in named:
        components[named["Overlays"]].check_fit(mesh._counts)
    if table is None and (material is None or material.shader is None):
        return
    for step in mesh.steps or (mesh,):
        used: list[Any] = (
            [material] if table is None else [table[i] for i in sub_materials(step, len(table))]
        )
        for one in used:
            check_body(step, one.batch_key)


def refuse_billboard(shape: object) -> None:
    raise BadValueError(
        f"A Billboard turns a 3D mesh, and not a volume or a 2D entity, as this "
        f"{type(shape).__name__} is. For an image, use Mesh.quad() with a Texture; for a sprite or "
        "a text over a 3D point, a Label."
    )


def check_repeatable(volume: Drawable | None, copies: instances.Instances | str | None) -> None:
    if volume is not None and copies is not None:
        raise BadValueError(
            f"{copies} cannot repeat {volume}. Spawn an entity for each copy; "
            "they can all share the Volume."
        )


def sub_materials(mesh: Mesh, count: int) -> list[int]:
    """The numbers that a mesh uses, of a table of `count` materials."""
    numbers = list(mesh.geometry.ranges)
    if numbers and numbers[-1] >= count:
        raise BadValueError(
            f"{mesh} has faces of material {numbers[-1]}, but its MaterialTable has only {count}, "
            "numbered from 0."
        )
    return numbers


def check_body(mesh: Mesh, material: MaterialKey) -> None:
    if material.code is None:
        return
    arrays, problems = mesh.texcoords.arrays, []
    for name, type in material.code.attributes:
        array = arrays.get(ATTRIBUTE + name)
        if array is None:
            near = suggest(name, mesh.attributes).replace("Choose from", "It has")
            problems.append(f"The mesh lacks the attribute {name!r} ({type}).{near}")
        elif (width := math.prod(array.shape[1:])) != (int(type[-1]) if "vec" in type else 1):
            problems.append(
                f"The attribute {name!r} is a {type}, but has {width} number(s) a vertex."
            )
        elif type[0] == "i" and array.dtype.kind == "f":
            problems.append(f"The attribute {name!r} is an {type}, but holds floats.")
    if problems:
        raise BadValueError(f"{mesh} does not fit its material's shader. {' '.join(problems)}")
    sampler_types(material.code, dict(material.maps))


def sampler_types(code: Code, maps: Mapping[str, Map]) -> Declarations:
    """The type of each of a shader's samplers, as declared or as its texture decides."""
    types = []
    for name, declared in code.samplers:
        if name not in maps:
            raise BadValueError(
                f"The shader's sampler {name!r} has no texture. Set material.textures[{name!r}]."
            )
        dtype = maps[name].image.dtype
        natural = "sampler2D" if dtype.kind == "f" or dtype == "u1" else f"{dtype.kind}sampler2D"
        if declared[:1] in ("i", "u") and declared[0] != dtype.kind:
            raise BadValueError(
                f"The sampler {name!r} is an {declared}, but its texture is {dtype}."
            )
        types.append((name, declared or natural))
    return tuple(types)
