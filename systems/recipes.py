"""From one piece of a bin to the program keys and inputs that draw it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple
from weakref import ref

from ecsgl.components.drawable import Piece
from ecsgl.components.material import Style
from ecsgl.components.texture import Map
from ecsgl.core.cache import Family
from ecsgl.core.parts import Part
from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.shaders.key import ProgramKey
from ecsgl.systems.bins import Bin
from ecsgl.systems.holdings import Holdings
from ecsgl.systems.layers import add_layers, is_translucent

# Sections on one plane are pushed back by this much each, so that the later entity is on top.
_SECTION_SLOPE, _SECTION_UNITS = 0.25, 256
_CONTOUR_ROOM = 3  # Pixels of slope that leave room for contours over all of them.


class Recipe(NamedTuple):
    key: ProgramKey
    inputs: Inputs


def recipes(held: Holdings, bin: Bin, piece: Piece, index: int, sink: int) -> list[Recipe]:
    """`index` numbers the piece in its drawable, and `sink` counts the sliced groups above it."""
    geometry, texcoords = piece.mesh.parts
    if not len(geometry.arrays.get("faces", geometry.arrays["positions"])):
        return []
    walk, surface = piece.walk, geometry.corners >= 3
    style = walk.material.look if walk.material else bin.material
    color_map = _color_map(bin, piece, style)
    clear_map = color_map is not None and color_map.image.translucent
    translucent = bin.faded or texcoords.translucent or clear_map or is_translucent(piece)
    blended = style.alpha_mode == "blend" or (style.alpha_mode == "auto" and translucent)

    def family(part: Part) -> Family | None:
        """A part that depends on the view state is one of its drawable's variants."""
        name = (ref(bin.drawable), index, part.kind)
        return Family(name, walk.own_memory) if walk.fields else None

    inputs = Inputs(geometry.corners, Pipeline(blended, "back", bin.mirrored))
    inputs.add_arrays(held.arrays(geometry, family(geometry)))
    layers = add_layers(held, inputs, piece)
    vertex_colors = "colors" in texcoords.arrays
    if vertex_colors or color_map or any(layer.source == "texture" for layer in layers):
        inputs.add_arrays(held.arrays(texcoords, family(texcoords)))
    if color_map is not None:
        premultiply = blended and clear_map
        inputs.textures["color_map"] = held.map(color_map, texcoords, premultiply=premultiply)
    if walk.material is not None:
        inputs.uniforms["own_material"] = held.material(walk.material)

    key = ProgramKey(
        corners=geometry.corners,
        stroke="wireframe" if style.wireframe and surface and not walk.volume else "",
        mirrored=bin.mirrored,
        large_points=style.large_points,
        lit=style.lit and not (walk.sliced or walk.volume) and "normals" in inputs.attributes,
        flat=style.flat,
        double_sided=style.double_sided,
        blended=blended or walk.ray_cast,
        vertex_colors=vertex_colors,
        color_map=color_map is not None,
        premultiplied=blended and clear_map,
        layers=layers,
        volume=(walk.volume.rendering if walk.ray_cast else "section") if walk.volume else "",
        own_material=walk.material is not None,
        layout=style.layout,
    )
    pipeline = inputs.pipeline
    if walk.ray_cast:
        pipeline = replace(pipeline, blended=True, cull="front", ray_cast=True)
    elif walk.volume:
        offset = (_CONTOUR_ROOM + sink * _SECTION_SLOPE, (sink + 1) * _SECTION_UNITS)
        pipeline = replace(pipeline, cull=None, offset=offset)
    elif key.stroke or not surface:
        pipeline = replace(pipeline, cull=None)
    else:
        cull = None if style.double_sided else "back"
        pipeline = replace(pipeline, cull=cull, offset=(style.relief, style.relief * 64))
    main = Recipe(key, replace(inputs, pipeline=pipeline))
    strokes = style.strokes if surface and not walk.volume else ()
    return [main, *(_stroke(main, name, clear or bin.faded) for name, clear in strokes)]


def _color_map(bin: Bin, piece: Piece, style: Style) -> Map | None:
    walk, own = piece.walk, dict(style.maps).get("color")
    if walk.volume or "uvs" not in piece.mesh.parts[1].arrays:
        return None
    if walk.texture:
        return walk.texture.look
    return (own or bin.texture) if walk.material else (bin.texture or own)


def _stroke(surface: Recipe, name: str, blended: bool) -> Recipe:
    """A surface's edges or outline, in their own plain colour."""
    plain = {"lit": False, "vertex_colors": False, "color_map": False}
    key = replace(surface.key, stroke=name, blended=blended, layers=(), **plain)  # type: ignore[arg-type]
    return Recipe(key, replace(surface.inputs, pipeline=Pipeline(blended, cull=None)))
