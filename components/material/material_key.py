"""A material's batch key: what drawing needs of it, apart from its numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.snippets import Code
from ecsgl.components.material.texture import Map
from ecsgl.ecs.columns import Field

SOLID_MODES = ("opaque", "mask")  # The alpha modes that do not blend.


class MaterialKey(NamedTuple):
    """Materials of equal keys are drawn together."""

    lit: bool
    physical: bool
    double_sided: bool
    alpha_mode: str
    casts_shadows: bool
    maps: tuple[tuple[str, Map], ...]  # By channel, or by the name of a shader's sampler.
    layout: tuple[tuple[str, int], ...]  # The blocks of numbers that it has, and their sizes.
    flat: bool
    wireframe: bool
    large_points: bool
    strokes: tuple[tuple[str, bool], ...]  # "edges" or "outline", and whether it is translucent.
    edge_bias: int  # Depth bias, in pixels of slope, by which the surface gives way to its edges.
    code: Code | None
    feeds: tuple[tuple[str, Field[Any]], ...]  # The uniforms that columns feed.
    reach: float  # How far its shader may move a vertex, and its points and lines reach past one.
    depth_offset: int = 0
    point_shape: str = "square"
    line_shape: str = "flat"

    @property
    def channel_maps(self) -> dict[str, Map]:
        """Without those that its shader's samplers take."""
        taken = dict(self.code.samplers) if self.code else ()
        return {name: one for name, one in self.maps if name in CHANNELS and name not in taken}
