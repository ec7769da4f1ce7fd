"""A material's texture channels and their factors, as one table.

`Material`, the program key, the shader generator, and the glTF and MTL readers all read it. The
GLSL of a channel is `ecsgl/shaders/glsl/channels/<lobe>.glsl`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import WHITE, Color, as_color, to_linear, to_srgb

_share = checks.optional(checks.fraction)


def _as_tint(label: str, value: Any) -> Color:
    """A colour, or a number for that share of white light."""
    if isinstance(value, int | float | np.number):
        value = to_srgb(np.full(3, checks.fraction(label, value))).clip(0, 1)
    return as_color(label, value)


_tint = checks.optional(checks.described(_as_tint, like=as_color))


class ChannelFactors(Tracked):
    """The fields of a `Material` that scale its texture channels."""

    metallic = Setting(_share, None, "material")
    roughness = Setting(_share, None, "material")
    emissive = Setting(checks.optional(as_color), None, "material")
    emissive_strength = Setting(checks.not_negative, 1.0, "material")
    normal_scale = Setting(checks.finite, 1.0, "material")
    occlusion_strength = Setting(checks.fraction, 1.0, "material")
    ior = Setting(checks.optional(checks.not_negative), None, "material")
    specular = Setting(_share, None, "material")
    specular_color = Setting(_tint, None, "material")
    specular_color_strength = Setting(checks.not_negative, 1.0, "material")
    anisotropy = Setting(_share, None, "material")
    anisotropy_rotation = Setting(checks.finite, 0.0, "material")
    iridescence = Setting(_share, None, "material")
    iridescence_ior = Setting(checks.number(1), 1.3, "material")
    iridescence_thickness = Setting(checks.not_negative, 400.0, "material")
    iridescence_thickness_min = Setting(checks.not_negative, 100.0, "material")
    transmission = Setting(_share, None, "material")
    thickness = Setting(checks.optional(checks.not_negative), None, "material")
    attenuation_color = Setting(as_color, WHITE, "material")
    attenuation_distance = Setting(checks.optional(checks.positive), 1.0, "material")
    sheen = Setting(_tint, None, "material")
    sheen_roughness = Setting(_share, None, "material")
    clearcoat = Setting(_share, None, "material")
    clearcoat_roughness = Setting(_share, None, "material")
    clearcoat_normal_scale = Setting(checks.finite, 1.0, "material")


FACTORS = {name: one for name, one in vars(ChannelFactors).items() if isinstance(one, Setting)}


class StackedFactors:
    """Stands for many materials: each field is an array with them along its end. None is NaN."""

    def __init__(self, materials: Sequence[ChannelFactors]) -> None:
        self._materials = materials

    def __getattr__(self, name: str) -> Any:
        values, absent = FACTORS[name].values(self._materials), np.full(FACTORS[name].shape, np.nan)
        return np.array(list(map({None: absent}.get, values, values)), float).T


class GltfFactor(NamedTuple):
    field: str
    path: str  # From the glTF material, with dots.
    default: Any  # Where the file has none.
    kind: Literal["fraction", "number", "radians", "color"] = "fraction"  # A colour is linear.


class Channel(NamedTuple):
    name: str
    # What a draw must be for it to show. Using a "physical" one makes a material so.
    needs: Literal["colored", "lit", "physical"]
    gltf: str  # The path of its texture, from the glTF material.
    gltf_factors: tuple[GltfFactor, ...] = ()
    mtl: tuple[bytes, ...] = ()  # The MTL statements that name its texture, in lower case.
    usage: Literal["color", "linear"] = "linear"  # "color" is decoded from sRGB.
    tangent_space: bool = False
    # Up to four numbers, given whether it has a texture; or arrays of them, for `StackedFactors`.
    # Its GLSL sees `v.<name>_factors`.
    factors: Callable[[Any, Any], tuple[Any, ...]] | None = None
    factor_type: str = "float"
    switches: tuple[str, ...] = ()  # Fields that, unless None, put it to use without a texture.
    in_all_physical: bool = False  # Then physical materials are batched whether they use it or not.
    part_of: str = ""  # The first channel of its lobe. A lobe's channels are in use together.

    @property
    def lobe(self) -> str:
        return self.part_of or self.name

    def shows(self, colored: bool, lit: bool, physical: bool) -> bool:
        return physical if self.needs == "physical" else lit if self.needs == "lit" else colored


def _given(value: Any, default: Any) -> Any:
    if type(value) is np.ndarray:
        return np.where(np.isnan(value), default, value)
    return default if value is None else value


def _metallic_roughness(material: Any, mapped: Any) -> tuple[Any, ...]:
    """A map is taken as it is, unless scaled."""
    return _given(material.metallic, 1.0 * mapped), _given(material.roughness, 0.5 + 0.5 * mapped)


def _linear(color: Any, default: Any = 1.0) -> list[Any]:
    parts = to_linear(color) if type(color) is np.ndarray else color and color.linear()
    return [default] * 3 if parts is None else [_given(part, default) for part in parts[:3]]


def _emissive(material: Any, mapped: Any) -> tuple[Any, ...]:
    strength = material.emissive_strength
    return tuple([strength * part for part in _linear(material.emissive, 1.0 * mapped)])


def _specular_color(material: Any, _: Any) -> tuple[Any, ...]:
    """F0: what it reflects head on."""
    ior = _given(material.ior, 1.5)
    white = ((ior - 1) / (ior + 1)) ** 2 * material.specular_color_strength
    return tuple([white * part for part in _linear(material.specular_color)])


def _anisotropy(material: Any, mapped: Any) -> tuple[Any, ...]:
    angle = np.radians(material.anisotropy_rotation)
    return np.cos(angle), np.sin(angle), _given(material.anisotropy, 1.0 * mapped)


def _transmission(material: Any, mapped: Any) -> tuple[Any, ...]:
    """An `ior` of 0 stands for infinity, as in glTF."""
    ior = _given(material.ior, 1.5)
    return _given(material.transmission, 1.0 * mapped), ior + 100 * (ior == 0)


def _volume(material: Any, mapped: Any) -> tuple[Any, ...]:
    """The attenuation coefficient of each colour, then the thickness."""
    left = np.maximum(_linear(material.attenuation_color), 1e-12)
    distance = np.maximum(_given(material.attenuation_distance, np.inf), 1e-30)
    return *(-np.log(left) / distance), _given(material.thickness, 1.0 * mapped)


def _extension(
    name: str, extension: str, texture: str, *factors: tuple[Any, ...], **rest: Any
) -> Channel:
    """A channel of `KHR_materials_<extension>`. A factor's key is in it, unless it is a path."""
    home = f"extensions.KHR_materials_{extension}."
    own = tuple(
        GltfFactor(field, key if key.startswith("extensions.") else home + key, *more)
        for field, key, *more in factors
    )
    return Channel(name, "physical", home + texture, own, **rest)


# In the order in which their GLSL runs: the base, then the layers over it from the inside out.
_ROWS = (
    # Its factor is `Material.color`, which every material has as its first row.
    Channel(
        "color", "colored", "pbrMetallicRoughness.baseColorTexture", mtl=(b"map_kd",), usage="color"
    ),
    Channel(
        "normal",
        "lit",
        "normalTexture",
        (GltfFactor("normal_scale", "normalTexture.scale", 1, "number"),),
        mtl=(b"norm", b"map_kn", b"map_bump", b"bump"),
        tangent_space=True,
        factors=lambda material, _: (material.normal_scale,),
    ),
    Channel(
        "metallic_roughness",
        "physical",
        "pbrMetallicRoughness.metallicRoughnessTexture",
        (
            GltfFactor("metallic", "pbrMetallicRoughness.metallicFactor", 1),
            GltfFactor("roughness", "pbrMetallicRoughness.roughnessFactor", 1),
        ),
        factors=_metallic_roughness,
        factor_type="vec2",
        switches=("metallic", "roughness"),
        in_all_physical=True,
    ),
    Channel(
        "occlusion",
        "lit",
        "occlusionTexture",
        (GltfFactor("occlusion_strength", "occlusionTexture.strength", 1),),
        factors=lambda material, _: (material.occlusion_strength,),
    ),
    Channel(
        "emissive",
        "lit",
        "emissiveTexture",
        mtl=(b"map_ke",),
        usage="color",
        factors=_emissive,
        factor_type="vec3",
        switches=("emissive",),
        in_all_physical=True,
    ),
    _extension(
        *("specular", "specular", "specularTexture"),
        ("specular", "specularFactor", 1),
        ("ior", "extensions.KHR_materials_ior.ior", 1.5, "number"),
        factors=lambda own, _: (_given(own.specular, 1.0),),
        switches=("specular", "specular_color", "ior"),
    ),
    _extension(
        *("specular_color", "specular", "specularColorTexture"),
        ("specular_color", "specularColorFactor", (1, 1, 1), "color"),
        usage="color",
        factors=_specular_color,
        factor_type="vec3",
        part_of="specular",
    ),
    _extension(
        *("anisotropy", "anisotropy", "anisotropyTexture"),
        ("anisotropy", "anisotropyStrength", 0),
        ("anisotropy_rotation", "anisotropyRotation", 0, "radians"),
        tangent_space=True,
        factors=_anisotropy,
        factor_type="vec3",
        switches=("anisotropy",),
    ),
    _extension(
        *("iridescence", "iridescence", "iridescenceTexture"),
        ("iridescence", "iridescenceFactor", 0),
        ("iridescence_ior", "iridescenceIor", 1.3, "number"),
        factors=lambda own, mapped: (_given(own.iridescence, 1.0 * mapped), own.iridescence_ior),
        factor_type="vec2",
        switches=("iridescence",),
    ),
    _extension(
        *("iridescence_thickness", "iridescence", "iridescenceThicknessTexture"),
        ("iridescence_thickness_min", "iridescenceThicknessMinimum", 100, "number"),
        ("iridescence_thickness", "iridescenceThicknessMaximum", 400, "number"),
        factors=lambda own, _: (own.iridescence_thickness_min, own.iridescence_thickness),
        factor_type="vec2",
        part_of="iridescence",
    ),
    _extension(
        *("transmission", "transmission", "transmissionTexture"),
        ("transmission", "transmissionFactor", 0),
        factors=_transmission,
        factor_type="vec2",
        switches=("transmission",),
    ),
    _extension(
        *("thickness", "volume", "thicknessTexture"),
        ("thickness", "thicknessFactor", 0, "number"),
        ("attenuation_color", "attenuationColor", (1, 1, 1), "color"),
        ("attenuation_distance", "attenuationDistance", None, "number"),
        factors=_volume,
        factor_type="vec4",
        part_of="transmission",
    ),
    _extension(
        *("sheen", "sheen", "sheenColorTexture"),
        ("sheen", "sheenColorFactor", (0, 0, 0), "color"),
        usage="color",
        factors=lambda own, mapped: tuple(_linear(own.sheen, 1.0 * mapped)),
        factor_type="vec3",
        switches=("sheen",),
    ),
    _extension(
        *("sheen_roughness", "sheen", "sheenRoughnessTexture"),
        ("sheen_roughness", "sheenRoughnessFactor", 0),
        factors=lambda own, mapped: (_given(own.sheen_roughness, 0.5 + 0.5 * mapped),),
        part_of="sheen",
    ),
    _extension(
        *("clearcoat", "clearcoat", "clearcoatTexture"),
        ("clearcoat", "clearcoatFactor", 0),
        factors=lambda own, mapped: (_given(own.clearcoat, 1.0 * mapped),),
        switches=("clearcoat",),
    ),
    _extension(
        *("clearcoat_roughness", "clearcoat", "clearcoatRoughnessTexture"),
        ("clearcoat_roughness", "clearcoatRoughnessFactor", 0),
        factors=lambda own, mapped: (_given(own.clearcoat_roughness, 1.0 * mapped),),
        part_of="clearcoat",
    ),
    _extension(
        *("clearcoat_normal", "clearcoat", "clearcoatNormalTexture"),
        ("clearcoat_normal_scale", "clearcoatNormalTexture.scale", 1, "number"),
        tangent_space=True,
        factors=lambda own, _: (own.clearcoat_normal_scale,),
        part_of="clearcoat",
    ),
)
CHANNELS = {channel.name: channel for channel in _ROWS}
LOBES = {one.lobe: tuple(row for row in _ROWS if row.lobe == one.lobe) for one in _ROWS}
SWITCHES = {field: channel.lobe for channel in _ROWS for field in channel.switches}
