"""How a surface answers light."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ecsgl.components.texture import Map, Texture
from ecsgl.components.view_state import Plane, as_plane
from ecsgl.core import checks
from ecsgl.core.colors import WHITE, as_color
from ecsgl.core.errors import BadValueError
from ecsgl.core.items import ItemsSetting
from ecsgl.core.tracking import Setting, Tracked

CHANNELS = ("color",)
MAX_CLIP_PLANES = 8
SMALL_POINT = 4  # The driver draws these faster, but drops one whose centre is out of view.

_pixels = checks.number(0, 1024, strict=True)


class Style(NamedTuple):
    """What drawing needs of a material, apart from its numbers. Equal styles batch."""

    lit: bool
    double_sided: bool
    alpha_mode: str
    maps: tuple[tuple[str, Map], ...]
    layout: tuple[tuple[str, int], ...]  # The blocks of numbers that it has, and their sizes.
    flat: bool
    wireframe: bool
    large_points: bool
    strokes: tuple[tuple[str, bool], ...]  # "edges" or "outline", and whether it is translucent.
    relief: int  # Pixels by which the surface must give way to its edges.


def _as_clip_planes(label: str, value: Any) -> tuple[Plane, ...]:
    planes = checks.several(as_plane)(label, () if value is None else value)
    if len(planes) > MAX_CLIP_PLANES:
        raise BadValueError(f"{label} takes at most {MAX_CLIP_PLANES} planes, not {len(planes)}.")
    return planes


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

    `wireframe` draws only the edges; `edges` draws them in a colour over the surface, and
    `outline` around a closed mesh's silhouette. Widths are in pixels. Each of `clip_planes` is a
    (point, normal) in the world, and keeps the side that its normal points to.
    """

    role = "material"
    own_part = "material"
    name = Setting(checks.text, "", "name")
    color = Setting(as_color, WHITE, "material")
    lit = Setting(checks.flag, True, "material")
    double_sided = Setting(checks.flag, False, "material")
    alpha_mode = Setting(checks.choice("auto", "opaque", "blend"), "auto", "material")
    flat = Setting(checks.flag, False, "material")
    wireframe = Setting(checks.flag, False, "material")
    edges = Setting(checks.optional(as_color), None, "material")
    outline = Setting(checks.optional(as_color), None, "material")
    point_size = Setting(_pixels, 3.0, "material")
    line_width = Setting(_pixels, 1.5, "material")
    outline_width = Setting(_pixels, 2.0, "material")
    clip_planes = Setting(_as_clip_planes, (), "material")
    textures = ItemsSetting(_as_textures, "material")

    def __init__(self, color: Any = WHITE, **settings: Any) -> None:
        """Every field can be given by name."""
        self._assign(color=color, **settings)

    @property
    def look(self) -> Style:
        mode = "blend" if self.alpha_mode == "auto" and self.color.a < 1 else self.alpha_mode
        textures = Material.textures.stored(self)
        strokes = {"edges": self.edges, "outline": self.outline}
        return Style(
            lit=self.lit,
            double_sided=self.double_sided,
            alpha_mode=mode,
            maps=tuple((channel, texture.look) for channel, texture in textures.items()),
            layout=tuple((name, len(block) // 4) for name, block in self._blocks().items()),
            flat=self.flat,
            wireframe=self.wireframe,
            large_points=self.point_size > SMALL_POINT,
            strokes=tuple((name, color.a < 1) for name, color in strokes.items() if color),
            relief=math.ceil(self.line_width / 2 + 0.5) if self.edges else 0,
        )

    @property
    def numbers(self) -> tuple[float, ...]:
        """Its rows of four in the table that shaders read: colour, sizes, then its other blocks."""
        sizes = self.point_size, self.line_width, self.outline_width, 0.0
        return sum(self._blocks().values(), (*self.color.linear(), *sizes))

    @property
    def widest(self) -> float:
        """The most pixels that it makes a point or a line."""
        return max(self.point_size, self.line_width, 2 * self.outline_width)

    def _blocks(self) -> dict[str, tuple[float, ...]]:
        blocks = {}
        if self.edges:
            blocks["edges"] = self.edges.linear()
        if self.outline:
            blocks["outline"] = self.outline.linear()
        if self.clip_planes:
            rows = [(*normal, -normal.dot(point)) for point, normal in self.clip_planes]
            blocks["clip"] = sum(rows, ())
        return blocks

    def __repr__(self) -> str:
        return f"<Material {self.name!r}>" if self.name else f"<Material of {self.color}>"


NEUTRAL = Material(name="neutral")
