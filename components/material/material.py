"""The material: how a surface is coloured, lit and blended."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, wraps
from types import MappingProxyType
from typing import Any, TypeVar

from ecsgl.components.material import uniforms as values
from ecsgl.components.material.channels import CHANNELS, FACTORS, LOBES, SWITCHES, ChannelFactors
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.shader import Shader
from ecsgl.components.material.texture import Texture
from ecsgl.components.material.uv_mapping import as_mappings
from ecsgl.components.spatial.view_state import Plane, as_plane
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, EcsglError
from ecsgl.core.schema import declared, declared_members
from ecsgl.ecs.columns import Field
from ecsgl.ecs.items import Items, ItemsSetting
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import WHITE, as_color
from ecsgl.maths.datum import datum_of

ALPHA_MODES = ("auto", "opaque", "mask", "blend", "additive", "oit")
MAX_CLIP_PLANES = 8
SMALL_POINT = 4  # The driver draws these faster, but drops one whose centre is out of view.

T = TypeVar("T")
_pixels = checks.number(0, 1024, strict=True)
_NONE: Mapping[str, Any] = MappingProxyType({})
_PHYSICAL = {one.lobe for one in CHANNELS.values() if one.needs == "physical"}
_IN_ALL_PHYSICAL = {one.lobe for one in CHANNELS.values() if one.in_all_physical}


def as_textures(label: str, value: Any) -> Mapping[str, Texture]:
    given = {k: v for k, v in checks.mapping(label, value).items() if v is not None}
    for name, texture in given.items():
        checks.instance(Texture)(f"{label}[{checks.text(f'A key of {label}', name)!r}]", texture)
    return MappingProxyType(dict(sorted(given.items())))


def _as_clip_planes(label: str, value: Any) -> tuple[Plane, ...]:
    planes = checks.several(as_plane)(label, () if value is None else value)
    if len(planes) > MAX_CLIP_PLANES:
        raise BadValueError(f"{label} takes at most {MAX_CLIP_PLANES} planes, not {len(planes)}.")
    return planes


def _plane_rows(plane: Plane) -> tuple[float, ...]:
    datum = datum_of(plane.point)
    return (*plane.normal, -plane.normal.dot(plane.point - datum), *datum, 0)


def _room_for(diameter: float | None) -> float:
    """Its radius, up to a power of two, so that most new sizes leave the batch key alone."""
    return 2.0 ** math.ceil(math.log2(diameter) - 1) if diameter else 0.0


def _shared_by_plain(compute: Callable[[Material], T]) -> Callable[[Material], T]:
    """Most materials have only an opaque colour, and thousands may be new at once.

    Those get the neutral material's result. Nothing is kept for each, so nothing can be stale.
    """
    neutral = cache(lambda: compute(Material()))

    @wraps(compute)
    def get(material: Material) -> T:
        plain = type(material) is Material and _BEYOND_COLOR.isdisjoint(vars(material))
        return neutral() if plain and material.color[3] == 1 else compute(material)

    return get


class Material(ChannelFactors):
    """A colour, and how it is lit and blended. Any number of entities may share one.

    It is plain matt, and cheap, until `metallic` or `roughness` is given; then it follows glTF's
    physical model. Materials that differ only in numbers are drawn together, and a new number
    costs one small upload. Alpha below 1 blends, unless `alpha_mode` says otherwise.

    `wireframe` draws only the edges; `edges` draws them in a colour over the surface, and
    `outline` around a closed mesh's silhouette. Widths are in pixels. Each of `clip_planes` is a
    (point, normal) in the world, and keeps the side that its normal points to.

    `color` is multiplied by the colour map, vertex colours and `Tint`. Unless it is `lit`, lights
    do not matter. `emissive` times `emissive_strength` is light of its own. `textures` maps
    channels to textures and `mappings` to a `UVMapping`; `normal_scale` and `occlusion_strength`
    scale those two maps. The alpha mode "mask" cuts away what is below `alpha_cutoff`.

    `double_sided` draws the backs of faces, `flat` gives each face one normal, and `casts_shadows`
    is on by default. `point_size`, `line_width` and `outline_width` are in pixels. `shader` adds
    your own GLSL. `name` is for messages, and finds it in a `MaterialTable`.

    `point_shape` is "square", "round" or "sphere", and `line_shape` "flat" or "tube". Spheres and
    tubes are lit, and have true depth. `world_size` is the diameter of points and lines in the
    world's units, in place of their sizes in pixels. It scales with the entity.

    Further lobes are as in glTF's extensions, and each makes it physical. Glass has `transmission`
    and an `ior`. With a `thickness` it refracts, and leaves `attenuation_color` of white light
    after `attenuation_distance`. Varnish is `clearcoat`, with `clearcoat_roughness` and, for its
    map, `clearcoat_normal_scale`. Cloth has a `sheen` colour and `sheen_roughness`. `specular`
    scales what a non-metal reflects, and `specular_color` times `specular_color_strength` tints
    it. `iridescence` is a film of `iridescence_ior` that is `iridescence_thickness` nanometres
    thick, or down to `iridescence_thickness_min` by its map. `anisotropy` stretches highlights
    along the tangent, turned by `anisotropy_rotation` degrees.

    Of faces in one plane, such as a decal and its wall, the highest `depth_offset` shows.
    A subclass may give any field another default, as a class attribute.
    """

    role = "material"
    own_part = "material"
    name = Setting(checks.text, "", "name")
    color = Setting(as_color, WHITE, "material")
    lit = Setting(checks.flag, True, "material")
    double_sided = Setting(checks.flag, False, "material")
    casts_shadows = Setting(checks.flag, True, "material")
    alpha_mode = Setting(checks.choice(*ALPHA_MODES), "auto", "material")
    alpha_cutoff = Setting(checks.not_negative, 0.5, "material")
    flat = Setting(checks.flag, False, "material")
    wireframe = Setting(checks.flag, False, "material")
    edges = Setting(checks.optional(as_color), None, "material")
    outline = Setting(checks.optional(as_color), None, "material")
    point_size = Setting(_pixels, 3.0, "material")
    line_width = Setting(_pixels, 1.5, "material")
    point_shape = Setting(checks.choice("square", "round", "sphere"), "square", "material")
    line_shape = Setting(checks.choice("flat", "tube"), "flat", "material")
    world_size = Setting(checks.optional(checks.positive), None, "material")
    outline_width = Setting(_pixels, 2.0, "material")
    depth_offset = Setting(checks.whole(-16, 16), 0, "material")
    clip_planes = Setting(_as_clip_planes, (), "material")
    textures = ItemsSetting(as_textures, "material")
    mappings = ItemsSetting(as_mappings, "material")
    shader = Setting(checks.optional(checks.instance(Shader)), None, "material")

    _uniforms = _NONE
    _defaults = _NONE
    _restyles = 0  # Counts the edits that may have changed more than its colour and its factors.
    _rescaled = False  # Whether a factor has been edited.

    def __init_subclass__(cls) -> None:
        """Its defaults are passed to `__init__`, and so are checked and tracked as any value is."""
        super().__init_subclass__()
        for name, value in list(vars(cls).items()):
            field = name == "uniforms" or hasattr(getattr(Material, name, None), "default")
            if field and not hasattr(value, "__get__"):
                cls._defaults = {**cls._defaults, name: value}
                delattr(cls, name)

    def __init__(
        self,
        color: Any = ...,
        *,
        shader: Shader | None = None,
        uniforms: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        """Every field can be given by name."""
        if self._defaults:
            settings = {**self._defaults, **settings}
            own = [settings.pop(name, None) for name in ("color", "shader", "uniforms")]
            color = own[0] if color is ... and own[0] is not None else color
            shader, uniforms = shader or own[1], own[2] if uniforms is None else uniforms
        if color is not ...:
            vars(self)["color"] = as_color(f"{type(self).__name__}.color", color)
        if shader is not None or settings:
            self._assign(shader=shader, **settings)
        if uniforms is not None:
            self.uniforms = uniforms

    @property
    @declared
    def uniforms(self) -> Items[Any]:
        """The values of its shader's uniforms. A field such as `Wave.phase` feeds one by entity."""

        def read() -> Mapping[str, Any]:
            return {**self.shader.uniforms, **self._uniforms} if self.shader else _NONE

        return Items("Material.uniforms", read, lambda given: setattr(self, "uniforms", given))

    @uniforms.setter
    def uniforms(self, value: Any) -> None:
        given = checks.mapping("Material.uniforms", value)
        if self.shader is None:
            if given:
                raise BadValueError(
                    f"{self} has no shader to take {next(iter(given))!r}. Give it one first."
                )
            return
        checked = self.shader.checked("Material.uniforms", given)
        own = {
            name: value for name, value in checked.items() if value != self.shader.uniforms[name]
        }
        self._store(
            "_uniforms", MappingProxyType(dict(sorted(own.items()))), self._uniforms, "material"
        )

    @property
    @_shared_by_plain
    def batch_key(self) -> MaterialKey:
        textures, shader, mode = Material.textures.stored(self), self.shader, self.alpha_mode
        lobes, mapped = self._in_use()
        blocks, edges = self._blocks(lobes, mapped), self.edges
        strokes = ("edges", edges), ("outline", self.outline)
        if mode == "auto" and self.color.a < 1:
            mode = "blend"
        elif mode == "mask" and not self.alpha_cutoff:  # Clear texels then keep their colour.
            mode = "opaque"
        return MaterialKey(
            lit=self.lit,
            physical="metallic_roughness" in lobes,
            double_sided=self.double_sided,
            alpha_mode=mode,
            casts_shadows=self.casts_shadows,
            maps=tuple([(name, texture.batch_key) for name, texture in textures.items()]),
            layout=tuple([(name, len(block) // 4) for name, block in blocks.items()]),
            flat=self.flat,
            wireframe=self.wireframe,
            large_points=self.point_size > SMALL_POINT,
            strokes=tuple([(name, color.a < 1) for name, color in strokes if color]),
            edge_bias=math.ceil(self.line_width / 2 + 0.5) if edges else 0,
            code=shader.code if shader else None,
            feeds=tuple(x for x in self.uniforms.items() if isinstance(x[1], Field))
            if shader
            else (),
            reach=(shader.displacement if shader else 0.0) + _room_for(self.world_size),
            point_shape=self.point_shape,
            line_shape=self.line_shape,
            depth_offset=self.depth_offset,
        )

    @property
    def numbers(self) -> tuple[float, ...]:
        """Its rows of four in the table that shaders read: colour, sizes, then its other blocks."""
        return self.color.linear() + self._numbers_after_color()

    @_shared_by_plain
    def _numbers_after_color(self) -> tuple[float, ...]:
        sizes = self.point_size, self.line_width, self.outline_width, self.alpha_cutoff
        return sum(self._blocks(*self._in_use()).values(), sizes)

    @property
    @_shared_by_plain
    def widest(self) -> float:
        """The most pixels that it makes a point or a line."""
        return max(self.point_size, self.line_width, 2 * self.outline_width)

    def _restore(self, values: dict[str, Any]) -> None:
        textures = as_textures("Material.textures", values.pop("textures", None))
        super()._restore(values)
        super()._store("textures", textures, _NONE, "material")  # Some may be an earlier shader's.

    def notice(self, watched: Tracked, origin: Tracked, part: str) -> None:
        if origin is not self:
            vars(self)["_restyles"] = self._restyles + 1
        super().notice(watched, origin, part)

    def _store(self, name: str, value: Any, old: Any, part: str) -> None:
        if name in FACTORS and value is not None and old is not None:
            vars(self)["_rescaled"] = True
        elif name != "color" or (value[3] < 1) != (old[3] < 1):
            vars(self)["_restyles"] = self._restyles + 1
        if name == "textures":
            known = (*CHANNELS, *dict(self.shader.code.samplers if self.shader else ()), *old)
            for key in value:
                checks.choice(*known)("A key of Material.textures", key)
        elif name == "shader" and value is not old:
            self._uniforms = MappingProxyType(
                dict(_fitting(value, self._uniforms) if value else ())
            )
        super()._store(name, value, old, part)

    def _in_use(self) -> tuple[set[str], set[str]]:
        """Its lobes, and its channels that have textures. A shader's sampler hides a channel."""
        shader, mapped = self.shader, CHANNELS.keys() & Material.textures.stored(self)
        if shader:
            mapped -= dict(shader.code.samplers).keys()
        fields = SWITCHES.keys() & vars(self) if type(self) is Material else SWITCHES
        lobes = {SWITCHES[name] for name in fields if getattr(self, name) is not None}
        lobes.update([CHANNELS[name].lobe for name in mapped])
        if lobes & _PHYSICAL or (shader and shader.code.uses("surface", "metallic", "roughness")):
            lobes |= _IN_ALL_PHYSICAL
        return lobes, mapped

    def _blocks(self, lobes: set[str], mapped: set[str]) -> dict[str, tuple[float, ...]]:
        blocks: dict[str, tuple[float, ...]] = {}
        if self.shader and self.shader.uniforms:
            given = dict(self.uniforms)
            blocks["uniforms"] = sum(
                (values.as_rows(given[k], t) for k, t in self.shader.code.uniforms), ()
            )
        if self.clip_planes:
            blocks["clip"] = sum(map(_plane_rows, self.clip_planes), ())
        for lobe in filter(lobes.__contains__, LOBES):
            for one in LOBES[lobe]:
                if one.factors:
                    blocks[one.name] = (*one.factors(self, one.name in mapped), 0.0, 0.0, 0.0)[:4]
        for name, mapping in Material.mappings.stored(self).items():
            blocks[f"{name}_uv"] = mapping.rows
        for name, color in (("edges", self.edges), ("outline", self.outline)):
            if color:
                blocks[name] = color.linear()
        if self.world_size:
            blocks["world_size"] = (self.world_size, 0.0, 0.0, 0.0)
        return blocks

    def __repr__(self) -> str:
        return f"<Material {self.name!r}>" if self.name else f"<Material of {self.color}>"


def _fitting(shader: Shader, given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The values that carry over to another shader."""
    for name, value in given.items():
        with suppress(EcsglError):
            yield from shader.checked("", {name: value}).items()


_BEYOND_COLOR = declared_members(Material).keys() - {"name", "color"}
NEUTRAL = Material(name="neutral")
