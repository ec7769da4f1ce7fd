"""How a surface answers light."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ecsgl.components.texture import Map, Texture
from ecsgl.core import checks
from ecsgl.core.colors import WHITE, as_color
from ecsgl.core.items import ItemsSetting
from ecsgl.core.tracking import Setting, Tracked

CHANNELS = ("color",)


class Style(NamedTuple):
    """What drawing needs of a material, apart from its numbers. Equal styles batch."""

    lit: bool
    double_sided: bool
    alpha_mode: str
    maps: tuple[tuple[str, Map], ...]


def _as_textures(label: str, value: Any) -> Mapping[str, Texture]:
    textures, given = {}, {} if value is None else value
    for name, texture in checks.instance(Mapping)(label, given).items():  # type: ignore[type-abstract]
        channel = checks.choice(*CHANNELS)(f"A key of {label}", name)
        if texture is not None:
            textures[channel] = checks.instance(Texture)(f"{label}[{name!r}]", texture)
    return MappingProxyType(dict(sorted(textures.items())))


class Material(Tracked):
    """A colour, and how it is lit and blended. Any number of entities may share one.

    Materials that differ only in numbers are drawn together, and a new number costs one small
    upload. Alpha below 1 blends, wherever it comes from, unless `alpha_mode` says otherwise.
    """

    role = "material"
    own_part = "material"
    name = Setting(checks.text, "", "name")
    color = Setting(as_color, WHITE, "material")
    lit = Setting(checks.flag, True, "material")
    double_sided = Setting(checks.flag, False, "material")
    alpha_mode = Setting(checks.choice("auto", "opaque", "blend"), "auto", "material")
    point_size = Setting(checks.number(0, 1024, strict=True), 3.0, "material")
    textures = ItemsSetting(_as_textures, "material")

    def __init__(
        self,
        color: Any = WHITE,
        *,
        name: str = "",
        lit: bool = True,
        double_sided: bool = False,
        alpha_mode: str = "auto",
        point_size: float = 3.0,
        textures: Mapping[str, Texture] | None = None,
    ) -> None:
        self._assign(
            color=color,
            name=name,
            lit=lit,
            double_sided=double_sided,
            alpha_mode=alpha_mode,
            point_size=point_size,
            textures=textures,
        )

    @property
    def look(self) -> Style:
        mode = "blend" if self.alpha_mode == "auto" and self.color.a < 1 else self.alpha_mode
        textures = Material.textures.stored(self)
        maps = tuple((channel, texture.look) for channel, texture in textures.items())
        return Style(self.lit, self.double_sided, mode, maps)

    @property
    def numbers(self) -> tuple[float, ...]:
        """This material's rows of four in the table that shaders read."""
        return (*self.color.linear(), self.point_size, 0.0, 0.0, 0.0)

    def __repr__(self) -> str:
        return f"<Material {self.name!r}>" if self.name else f"<Material of {self.color}>"


NEUTRAL = Material(name="neutral")
