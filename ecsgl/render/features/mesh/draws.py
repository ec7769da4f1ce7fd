"""From one piece of a bin to the program keys and inputs that draw it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from weakref import ref

from ecsgl.components.animation.rigging import Rigging
from ecsgl.components.material.material import Material
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.shader import CHANNELS
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.drawable import Piece
from ecsgl.components.mesh.validation import check_body, check_repeatable, sub_materials
from ecsgl.core.cache import Family
from ecsgl.ecs.parts import Part
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.maths.datum import ORIGIN
from ecsgl.render.batching.draw_spec import MERGED_ARRAYS, DrawSpec, Member
from ecsgl.render.features.mesh.textures import add_light_textures, add_shader_textures
from ecsgl.render.features.volumes.draws import add_layers, is_translucent
from ecsgl.render.leases import Leases
from ecsgl.render.scene.batch_keys import BatchKey
from ecsgl.render.views.view_key import Setup
from ecsgl.shaders.key import ProgramKey

# Sections on one plane are pushed back by this much each, so that the later entity is on top.
_SECTION_SLOPE, _SECTION_UNITS = 0.25, 256
_DECAL_SLOPE, _DECAL_UNITS = 1 / 8, 256  # For each step of a depth offset.
_CONTOUR_ROOM = 3  # Pixels of slope that leave room for contours over all of them.
_BLENDING = ("blend", "additive", "oit")


class MeshDraws:
    """Iterate for the recipes of a piece, which takes the leases that they need."""

    def __init__(
        self, held: Leases, bin: BatchKey, setup: Setup, piece: Piece, index: int, first_face: int
    ) -> None:
        """`index` numbers the piece in its drawable; the earlier ones have `first_face` faces."""
        self._held, self._bin, self._setup, self._around = held, bin, setup, setup.around
        self._piece, self._walk = piece, piece.walk
        self._index, self._first_face = index, first_face
        self._geometry, self._texcoords = piece.mesh.parts
        self._surface = self._geometry.corners >= 3 and not piece.walk.volume

    def __iter__(self) -> Iterator[DrawSpec]:
        bin, own, every = self._bin, self._walk.material, (0, self._geometry.faces)
        if not self._geometry.faces or (bin.instances and not len(bin.instances)):
            return
        check_repeatable(self._walk.volume, bin.instances)
        if own is not None:
            yield from self._of(own.batch_key, own, every)
        elif bin.table is None:
            yield from self._of(bin.material, None, every)
        else:
            for number in sub_materials(self._piece.mesh, len(bin.table)):
                material, style = bin.table[number]
                yield from self._of(style, material, self._geometry.ranges[number])

    def _of(
        self, style: MaterialKey, material: Material | None, faces: tuple[int, int]
    ) -> Iterator[DrawSpec]:
        """Without a material, each entity's own is used."""
        casting = self._around.casting
        casts = self._surface and style.casts_shadows and style.alpha_mode != "additive"
        if casting and not casts:
            return
        if self._walk.volume:
            style = style._replace(code=None, feeds=(), maps=())
        check_body(self._piece.mesh, style)
        maps = self._maps(style)
        color_map = maps.get("color")
        painted = (self._texcoords, color_map.image) if color_map else (self._texcoords,)
        patchy = any(self._held.fact(part, "translucent") for part in painted)
        mode = self._mode(style, patchy=patchy)
        inputs = Inputs(self._geometry.corners, self._pipeline(style, mode), faces=faces)
        self._pivot(inputs)
        inputs.uniforms["blending"] = (mode in _BLENDING, mode != "additive")
        inputs.uniforms["first_face"] = self._first_face + faces[0]
        if material is not None:
            inputs.uniforms["own_material"] = self._held.material(material)
        key = self._posed(self._key(style, mode, maps, inputs), inputs)
        if self._bin.instances:
            rows = self._bin.instances.part
            inputs.add_arrays(self._held.arrays(rows, None), "_row", "/i")
            inputs.uniforms["row_has"] = ("scales" in rows.arrays, "colors" in rows.arrays)
            inputs.uniforms["row_hand"] = 1
            inputs.rows, key = rows.count, key._replace(rows=True)
        lean = key.shape_only and not style.strokes and "lean" in inputs.attributes
        inputs.uniforms["lean"] = lean
        if lean:
            inputs.attributes["faces"] = inputs.attributes["lean"]
        thin = key.corners <= 2 or bool(key.stroke)
        in_scene = not (casting or self._bin.space or key.volume)
        if in_scene and mode == "blend":
            if thin:
                key = key._replace(stamped=key.corners > 1)
                inputs.pipeline = inputs.pipeline._replace(stamped=key.stamped)
            elif style.double_sided and (box := self._geometry.bounds) is not None:
                key = key._replace(sided=bool((box[1] > box[0]).all()))  # If it is not flat.
        recipe = DrawSpec(
            key._replace(own_material=material is not None, pivoted=bool(inputs.pivot)), inputs
        )
        if mode in ("opaque", "mask") and not style.strokes:
            self._offer(recipe, maps)
        mirrors = self._bin.instances and self._bin.instances.part.mirrors
        for surface in (recipe, recipe.of_mirrored_rows()) if mirrors else (recipe,):
            if thin and in_scene:
                surface.resting = cache(partial(_resting, self._held, surface.key, surface.inputs))
            yield surface
            for name, clear in style.strokes if self._surface and not casting else ():
                yield surface.stroke(name, blended=clear or self._bin.faded)

    def _pivot(self, inputs: Inputs) -> None:
        rows, own = self._bin.instances, self._geometry.datum
        inputs.datum = rows.part.datum if rows else own
        if own != ORIGIN or inputs.datum != ORIGIN:
            inputs.pivot = self._held.pivot(inputs.datum)
            inputs.uniforms |= {"mesh_datum": own, "local_datum": inputs.datum}

    def _offer(self, recipe: DrawSpec, maps: dict[str, Map]) -> None:
        """Describe it for merging, if its parts are small and nothing else sets it apart."""
        key, inputs, geometry = recipe.key, recipe.inputs, self._geometry
        special = key.layers or key.code or key.rows or key.posed or key.own_material or key.space
        if (
            special
            or key.pivoted
            or key.expands
            or not self._surface
            or key.maps not in ((), ("color",))
        ):
            return
        texcoords = self._texcoords if key.maps or key.vertex_colors else None
        image = maps["color"].image if key.maps else None
        if geometry.order is None and all(p.shared for p in (geometry, texcoords, image) if p):
            names = tuple(name for name in MERGED_ARRAYS if name in inputs.attributes)
            recipe.member = Member(geometry, texcoords, image, names, key.premultiplied)
            sampling = image and (image.size, inputs.textures["color_map"].sampler)
            recipe.kind = frozenset([(key, inputs.pipeline, names, sampling)])  # It keeps its hash.

    def _mode(self, style: MaterialKey, *, patchy: bool) -> str:
        """`patchy` says whether a texture or vertex colours have alpha."""
        mode = style.alpha_mode
        if mode == "auto":
            rows = self._bin.instances
            faded = self._bin.faded or (rows is not None and rows.part.translucent)
            mode = "blend" if faded or patchy or is_translucent(self._piece) else "opaque"
        casts_cutout = self._around.casting and mode in _BLENDING and (patchy or style.code)
        return "mask" if casts_cutout else mode

    def _key(
        self, style: MaterialKey, mode: str, maps: dict[str, Map], inputs: Inputs
    ) -> ProgramKey:
        """Adds to `inputs` what the key reads."""
        held, walk, around, carried = self._held, self._walk, self._around, self._texcoords.arrays
        inputs.add_arrays(held.arrays(self._geometry, self._family(self._geometry)))
        takes_light = not (walk.sliced or walk.volume or around.casting)
        lit = style.lit and "normals" in inputs.attributes and takes_light
        physical = lit and style.physical
        colored = not around.casting or mode == "mask" or style.code is not None
        wanted = {"color": colored, "metallic_roughness": physical}
        maps = {name: look for name, look in maps.items() if wanted.get(name, lit)}
        layers = () if around.casting else add_layers(held, inputs, self._piece)
        vertex_colors = colored and "colors" in carried
        textured = maps or any(layer.source == "texture" for layer in layers)
        if carried and (vertex_colors or textured or style.code):
            inputs.add_arrays(held.arrays(self._texcoords, self._family(self._texcoords)))
        image = maps["color"].image if "color" in maps else None
        blends = mode in _BLENDING or isinstance(image, RenderTexture)
        masks = mode == "mask" and image is not None and maps["color"].filter != "nearest"
        premultiplied = image is not None and image.translucent and (blends or masks)
        usages = {"color": "premultiplied" if premultiplied else "color", "emissive": "color"}
        for name, look in maps.items():
            moved = style.code and style.code.uses("vertex", "uv")
            tiles = bool(moved) or f"{name}_uv" in dict(style.layout) or self._texcoords.tiles
            usage = usages.get(name, "linear")
            inputs.textures[f"{name}_map"] = held.map(look, usage, tiles=tiles, channel=True)
        if lit:
            add_light_textures(held, inputs, around, physical=physical)
        return ProgramKey(
            corners=self._geometry.corners,
            stroke="wireframe" if style.wireframe and self._surface else "",
            mirrored=self._bin.mirrored,
            large_points=style.large_points,
            lit=lit,
            physical=physical,
            flat=style.flat,
            double_sided=style.double_sided,
            masked=mode == "mask",
            weighted=inputs.pipeline.weighted,
            vertex_colors=vertex_colors,
            tangents="tangents" in carried,
            second_uvs="uvs2" in carried,
            maps=tuple(maps),
            premultiplied=premultiplied,
            cutout=masks and premultiplied and maps["color"].mipmapped,
            layers=layers,
            volume=(walk.volume.rendering if walk.ray_cast else "section") if walk.volume else "",
            layout=style.layout,
            code=style.code,
            samplers=add_shader_textures(held, inputs, style, around),
            feeds=tuple(name for name, _ in style.feeds),
            lights=around.lights,
            fog=around.fog and not walk.sliced,
        )

    def _posed(self, key: ProgramKey, inputs: Inputs) -> ProgramKey:
        """The mesh alone decides this, so entities in any poses, or in none, are drawn together."""
        if (rigging := Rigging.of(self._piece.mesh)) is None:
            return key
        inputs.textures["rigging"] = self._held.image(rigging.image, "nearest", "clamp", "integer")
        inputs.textures |= self._held.poses()
        inputs.uniforms["morph_targets"] = rigging.targets
        return key._replace(joint_sets=rigging.sets, morphs=rigging.morphs)

    def _pipeline(self, style: MaterialKey, mode: str) -> Pipeline:
        walk, casting, sink = self._walk, self._around.casting, self._setup.sink
        if walk.ray_cast:
            return Pipeline(True, "front", self._bin.mirrored, ray_cast=True)
        # A point or spot light may sit inside a mesh, such as its own bulb, that must not block it.
        both_sides = style.double_sided or style.wireframe or casting == "parallel"
        steps = style.depth_offset if self._surface and not style.wireframe else 0
        offset = (style.relief - steps * _DECAL_SLOPE, style.relief * 64 - steps * _DECAL_UNITS)
        if casting:
            offset = (1, 2)
        if walk.volume:
            offset = (_CONTOUR_ROOM + sink * _SECTION_SLOPE, (sink + 1) * _SECTION_UNITS)
        cull = "back" if self._surface and not both_sides else None
        return Pipeline(mode in _BLENDING, cull, self._bin.mirrored, offset, weighted=mode == "oit")

    def _maps(self, style: MaterialKey) -> dict[str, Map]:
        walk, entity_map = self._walk, self._bin.texture
        if walk.volume or self._texcoords.arrays.keys().isdisjoint(("uvs", "uvs2")):
            return {}
        maps = {name: look for name, look in style.maps if name in CHANNELS}
        if walk.texture is not None:
            maps["color"] = walk.texture.batch_key
        elif entity_map is not None and not (walk.material and "color" in maps):
            maps["color"] = entity_map
        return {
            name: maps[name]
            for name in sorted(maps)
            if maps[name].image is not self._around.own_picture
        }

    def _family(self, part: Part) -> Family | None:
        """A part that depends on the view state is one of its drawable's variants."""
        name = (ref(self._bin.drawable), self._index, part.kind)
        return Family(name, self._walk.own_memory) if self._walk.fields else None


def _resting(held: Leases, key: ProgramKey, inputs: Inputs, output: str) -> Draw:
    inputs = replace(inputs, pipeline=inputs.pipeline._replace(rests=True))
    return held.draw(key._replace(output=output, rests=True), inputs)
