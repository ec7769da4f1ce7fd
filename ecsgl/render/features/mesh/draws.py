"""Building draw specs: from one piece of a batch to the program keys and inputs that draw it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.material import Material
from ecsgl.components.material.material_key import SOLID_MODES, MaterialKey
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.drawable import Piece
from ecsgl.components.mesh.validation import check_body, sampler_types, sub_materials
from ecsgl.gpu.draws import Inputs, Pipeline
from ecsgl.maths.datum import ORIGIN
from ecsgl.render.batching.batch import BatchInputs
from ecsgl.render.batching.draw_spec import MERGED_ARRAYS, DrawSpec, StaticMember
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.mesh.textures import (
    add_light_textures,
    add_lobe_tables,
    add_user_textures,
    channel_map,
    has_alpha,
    is_own_picture,
    stacks_of,
)
from ecsgl.render.scene.batch_keys import FAINT, BatchKey
from ecsgl.shaders.key import GLASS, ShadingKey, VertexKey

_DECAL_SLOPE, _DECAL_UNITS = 1 / 8, 256  # Depth bias for each step of a `depth_offset`.
_BLENDING = ("blend", "additive", "oit")


def draw_specs(
    hooks: Callable[[DrawRequest], list[DrawHooks]], inputs: BatchInputs, pieces: list[Piece]
) -> list[DrawSpec]:
    """Faces are numbered on through a drawable's pieces."""
    specs, first_face = [], 0
    for index, piece in enumerate(pieces):
        surface = piece.mesh.geometry.corners >= 3
        for number, own, material in _materials(inputs.key, piece):
            maps = _maps(inputs.key, piece, material)
            request = DrawRequest(
                *inputs, index, own, piece, material, maps, surface, surface, inputs.key.faded > 0
            )
            specs += _specs(hooks(request), request, number, first_face)
        first_face += piece.mesh.geometry.faces
    return specs


def _specs(
    hooks: list[DrawHooks], request: DrawRequest, number: int | None, first_face: int
) -> list[DrawSpec]:
    for hook in hooks:
        if (own := hook.replace(request)) is not None:
            return own
        hook.adapt(request)
    if (spec := _mesh_spec(request, number, first_face)) is None:
        return []
    if request.view_key.casting == "parallel" and not hooks and _hides_its_backs(request, spec):
        spec.inputs.pipeline = spec.inputs.pipeline._replace(cull="back")
    specs = [spec]
    for hook in hooks:
        specs = [new for old in specs for new in hook.extend(request, old)]
    if specs == [spec]:
        _offer_for_static_batching(request, spec)
    return specs


def _materials(
    batch_key: BatchKey, piece: Piece
) -> list[tuple[int | None, Material | None, MaterialKey]]:
    """Each one's number in the entity's table, itself if the draw must name it, and its key."""
    own, table = piece.walk.material, batch_key.table
    if own is not None:
        return [(None, own, own.batch_key)]
    if table is None:
        return [(None, None, batch_key.material)]
    return [(number, *table[number]) for number in sub_materials(piece.mesh, len(table))]


def _maps(batch_key: BatchKey, piece: Piece, material: MaterialKey) -> dict[str, Map]:
    maps = material.channel_maps
    if piece.walk.texture is not None:
        maps["color"] = piece.walk.texture.batch_key
    elif batch_key.texture is not None and not (piece.walk.material and "color" in maps):
        maps["color"] = batch_key.texture
    return maps


def _mesh_spec(request: DrawRequest, number: int | None, first_face: int) -> DrawSpec | None:
    material, view_key = request.material, request.view_key
    geometry, texcoords = request.piece.mesh.parts
    if request.skip or not geometry.faces:
        return None
    solid = request.surface or (request.impostor and "world_size" in dict(material.layout))
    casts = solid and material.casts_shadows and material.alpha_mode != "additive"
    if (casting := view_key.casting) and not casts:
        return None
    check_body(request.piece.mesh, material)
    carried = texcoords.arrays
    usable = sorted(request.maps.items()) if "uvs" in carried or "uvs2" in carried else ()
    request.maps = {name: one for name, one in usable if not is_own_picture(one, view_key)}
    mode = _alpha_mode(request, casting)
    faces = (0, geometry.faces) if number is None else geometry.ranges[number]
    inputs = Inputs(geometry.corners, _pipeline(request, mode, casting), faces=faces)
    inputs.uniforms["blending"] = (mode in _BLENDING, mode != "additive")
    inputs.uniforms["first_face"] = first_face + faces[0]
    inputs.datum = request.datum or geometry.datum
    if geometry.datum != ORIGIN or inputs.datum != ORIGIN:
        inputs.pivot = partial(request.scene.pivot, inputs.datum)
        inputs.uniforms |= {"mesh_datum": geometry.datum, "local_datum": inputs.datum}
    inputs.add_arrays(request.arrays(geometry))
    colored = not casting or mode == "mask" or material.code is not None
    shading = _shading(request, inputs, mode, casting, colored=colored)
    colors = colored and "colors" in carried
    if carried and (colors or shading.maps or material.code or shading.tangent_space):
        inputs.add_arrays(request.arrays(texcoords))
    vertex = VertexKey(
        corners=geometry.corners,
        filled=request.filled,
        colors=colors,
        tangents="tangents" in carried,
        second_uvs="uvs2" in carried,
        pivoted=inputs.pivot is not None,
    )
    return DrawSpec(inputs, vertex, shading, solid=request.surface and request.filled)


def _alpha_mode(request: DrawRequest, casting: str) -> str:
    mode, color_map = request.material.alpha_mode, request.maps.get("color")
    patchy = request.piece.mesh.texcoords.translucent or (
        color_map is not None and has_alpha(color_map.image)
    )
    if mode == "auto":
        mode = "blend" if request.translucent or patchy else "opaque"
    elif mode == "oit" and "transmission" in dict(request.material.layout):
        mode = "blend"  # What it shows must be drawn first.
    casts_cutout = casting and mode in _BLENDING and (patchy or request.material.code)
    return "mask" if casts_cutout else mode


def _fades(request: DrawRequest) -> bool:
    """Whether it is solid but for its tint."""
    key = request.batch_key
    return key.faded > 0 and key.space is None and request.material.alpha_mode in SOLID_MODES


def _pipeline(request: DrawRequest, mode: str, casting: str) -> Pipeline:
    material, solid = request.material, request.surface and request.filled
    steps, (slope, units) = material.depth_offset if solid else 0, request.depth_bias
    bias = (1, 2) if casting else (slope - steps * _DECAL_SLOPE, units - steps * _DECAL_UNITS)
    # A point or spot light may sit inside a mesh, such as its own bulb, that must not block it.
    cull = "back" if solid and not (material.double_sided or casting == "parallel") else None
    mirrored, fades = request.batch_key.mirrored, _fades(request)
    blended, hides = fades or mode in _BLENDING, fades and request.batch_key.faded < FAINT
    return Pipeline(blended, cull, mirrored, bias, oit=mode == "oit", writes_depth=hides)


def _shading(
    request: DrawRequest, inputs: Inputs, mode: str, casting: str, *, colored: bool
) -> ShadingKey:
    """Adds to `inputs` what the key reads."""
    resources, material, view_key = request.resources, request.material, request.view_key
    lit = material.lit and (request.impostor or "normals" in inputs.attributes) and not casting
    physical = lit and material.physical
    blocks = dict(material.layout)
    in_scene = request.surface and request.filled and request.batch_key.space is None
    glass = material.lit and in_scene and "transmission" in blocks
    transmits, lets_through = glass and physical, glass and bool(casting)
    maps = {
        name: one
        for name, one in request.maps.items()
        if CHANNELS[name].shows(colored, lit, physical) or (lets_through and name in GLASS)
    }
    premultiplied = cutout = False
    if (color_map := maps.get("color")) and has_alpha(color_map.image):
        masks = mode == "mask" and color_map.filter != "nearest"
        premultiplied = masks or mode in _BLENDING or isinstance(color_map.image, RenderTexture)
        cutout = masks and color_map.mipmapped
    if transmits or lets_through:
        inputs.pipeline = inputs.pipeline._replace(transmits=True)
    if lit:
        add_light_textures(resources, inputs, view_key, physical=physical)
    if physical:
        add_lobe_tables(resources, inputs, blocks)
    if request.own_material is not None:
        inputs.uniforms["own_material"] = request.scene.gpu.materials.lease(request.own_material)
    samplers = sampler_types(material.code, own := dict(material.maps)) if material.code else ()
    if samplers:
        add_user_textures(resources, inputs, samplers, own, view_key)
    for name, field in material.feeds:
        table = request.scene.gpu.instance_uniforms.lease(field)
        inputs.textures[f"feed_{name}"] = resources.sampled(table)
    clear = transmits or inputs.pipeline.blended  # Then it is not among the depths that occlude.
    solid = request.impostor or (request.surface and request.filled)
    sorts = (mode == "blend" or _fades(request)) and not casting
    stacks = _add_maps(request, inputs, maps, premultiplied=premultiplied)
    return ShadingKey(
        lit=lit,
        physical=physical,
        flat=material.flat,
        double_sided=material.double_sided,
        masked=mode == "mask",
        tint_fades=_fades(request),
        oit=mode == "oit",
        sided=sorts and material.double_sided and _has_inside(request),
        maps=tuple(maps),
        stacks=stacks,
        transmits=transmits,
        lets_through=lets_through,
        premultiplied=premultiplied,
        cutout=cutout,
        own_material=request.own_material is not None,
        layout=material.layout,
        code=material.code,
        samplers=samplers,
        feeds=tuple([name for name, _ in material.feeds]),
        lights=view_key.lights if lit else (),
        fog=request.fog and not casting and view_key.fog,
        occluded=lit and view_key.occluded and solid and not clear,
    )


def _add_maps(
    request: DrawRequest, inputs: Inputs, maps: dict[str, Map], *, premultiplied: bool
) -> tuple[tuple[str, ...], ...]:
    """After all other textures, since they take the units that are left. Returns their stacks."""
    if not maps:
        return ()
    code, blocks = request.material.code, dict(request.material.layout)
    moved = (code is not None and code.uses("vertex", "uv")) or request.piece.mesh.texcoords.tiles
    tiles = {name: moved or f"{name}_uv" in blocks for name in maps}
    stacks = stacks_of(maps, tiles, inputs)
    for first, *others in stacks:
        layers = [maps[name] for name in (first, *others)]
        stack = request.resources.stack(layers, CHANNELS[first].usage, tiles=tiles[first])
        inputs.textures[f"{first}_stack"] = stack
    for name, one in maps.items():
        if not any(name in stack for stack in stacks):
            usage = "premultiplied" if premultiplied and name == "color" else CHANNELS[name].usage
            inputs.textures[f"{name}_map"] = channel_map(request, one, usage, tiles=tiles[name])
    return stacks


def _has_inside(request: DrawRequest) -> bool:
    box = request.piece.mesh.geometry.bounds
    return request.surface and request.filled and box is not None and bool((box[1] > box[0]).all())


def _hides_its_backs(request: DrawRequest, spec: DrawSpec) -> bool:
    """From a sun. Only a small mesh that is never edited is worth the test."""
    geometry, shading = request.piece.mesh.geometry, spec.shading
    whole = spec.solid and spec.inputs.faces == (0, geometry.faces)
    cut = shading.masked or shading.code or "clip" in dict(shading.layout)
    return whole and not cut and geometry.shared and geometry.encloses


def _offer_for_static_batching(request: DrawRequest, spec: DrawSpec) -> None:
    """Describe it as a member, if its parts are small and nothing else sets it apart."""
    vertex, shading, inputs = spec.vertex, spec.shading, spec.inputs
    special = spec.features or shading.code or shading.own_material or vertex.pivoted
    special = special or shading.tangent_space or inputs.pipeline.transmits
    if special or inputs.pipeline.blended or shading.maps not in ((), ("color",)):
        return
    geometry, attributes = request.piece.mesh.parts
    texcoords = attributes if shading.maps or vertex.colors else None
    image = request.maps["color"].image if shading.maps else None
    if geometry.order is None and all(p.shared for p in (geometry, texcoords, image) if p):
        names = tuple([name for name in MERGED_ARRAYS if name in inputs.attributes])
        spec.member = StaticMember(geometry, texcoords, image, names, shading.premultiplied)
        sampling = image and (image.size, inputs.textures["color_map"].sampler)
        kind = vertex, shading, inputs.pipeline, names, sampling
        spec.kind = frozenset([kind])  # It keeps its hash.
