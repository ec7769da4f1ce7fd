"""A material's texture channels and their factors, as one table.

`Material`, the program key, the shader generator, and the glTF and MTL readers all read it. The
GLSL of a channel is `ecsgl/shaders/glsl/channels/<name>.glsl`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging.colors import as_color, to_linear


class ChannelFactors(Tracked):
    """The fields of a `Material` that scale its texture channels."""

    metallic = Setting(checks.optional(checks.fraction), None, "material")
    roughness = Setting(checks.optional(checks.fraction), None, "material")
    emissive = Setting(checks.optional(as_color), None, "material")
    emissive_strength = Setting(checks.not_negative, 1.0, "material")
    normal_scale = Setting(checks.finite, 1.0, "material")
    occlusion_strength = Setting(checks.fraction, 1.0, "material")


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
    default: float | None  # Where the file has none.
    fraction: bool = True  # Whether it is clamped to between 0 and 1.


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

    def shows(self, colored: bool, lit: bool, physical: bool) -> bool:
        return physical if self.needs == "physical" else lit if self.needs == "lit" else colored


def _given(value: Any, default: Any) -> Any:
    if type(value) is np.ndarray:
        return np.where(np.isnan(value), default, value)
    return default if value is None else value


def _metallic_roughness(material: Any, mapped: Any) -> tuple[Any, ...]:
    """A map is taken as it is, unless scaled."""
    return _given(material.metallic, 1.0 * mapped), _given(material.roughness, 0.5 + 0.5 * mapped)


def _emissive(material: Any, mapped: Any) -> tuple[Any, ...]:
    glow, strength = material.emissive, material.emissive_strength
    parts = to_linear(glow) if type(glow) is np.ndarray else glow.linear() if glow else [None] * 3
    return tuple([strength * _given(part, 1.0 * mapped) for part in parts[:3]])


_ROWS = (
    # Its factor is `Material.color`, which every material has as its first row.
    Channel(
        "color", "colored", "pbrMetallicRoughness.baseColorTexture", mtl=(b"map_kd",), usage="color"
    ),
    Channel(
        "normal",
        "lit",
        "normalTexture",
        (GltfFactor("normal_scale", "normalTexture.scale", 1, fraction=False),),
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
)
CHANNELS = {channel.name: channel for channel in _ROWS}
