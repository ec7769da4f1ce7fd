"""The core's three parts of a program key: vertex, material and pass."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.channels import CHANNELS
from ecsgl.components.material.snippets import Code, Declarations
from ecsgl.shaders.lights import LightKind

GLASS = "metallic_roughness", "transmission", "thickness"  # The channels that its shadow reads.


class PassKey(NamedTuple):
    """What a pass writes, besides the depth buffer."""

    color: bool = False  # The shaded colour.
    ids: bool = False  # Entity, face and instance, and the depth along the view axis.
    normals: bool = False  # Only with `ids`.
    peels: bool = False  # Only with `ids`: see peeling.py.
    tiled: bool = False  # Multiview: each instance goes into the tile of its own view.

    @property
    def depth_only(self) -> bool:
        return not (self.color or self.ids)


COLOR_PASS, ID_PASS, DEPTH_PASS = PassKey(color=True), PassKey(ids=True), PassKey()
NORMAL_PASS = PassKey(ids=True, normals=True)


class VertexKey(NamedTuple):
    """The vertex layout and the primitive of a draw."""

    corners: int = 3  # Of a face: 1 for points, 2 for lines, 3 or 4.
    filled: bool = True  # Whether it draws faces. If not, a feature says what it draws.
    colors: bool = False
    tangents: bool = False
    second_uvs: bool = False
    pivoted: bool = False  # Whether its positions count from a datum.
    merged: bool = False  # Static batching: many meshes at once, with an array of colour maps.


class ShadingKey(NamedTuple):
    """The material's part of a program key, with the lights and the fog that reach it.

    Numbers, and how alpha is blended, are uniforms instead.
    """

    lit: bool = False
    physical: bool = False
    flat: bool = False
    double_sided: bool = False
    masked: bool = False  # Alpha test: it drops the pixels whose alpha is below a cutoff.
    tint_fades: bool = False  # Whether the tint's alpha is the only one that counts.
    oit: bool = False  # Whether it writes to the OIT accumulation targets.
    sided: bool = False  # Whether each entry of the draw list shows only backs, or only fronts.
    maps: tuple[str, ...] = ()  # The channels that have textures.
    stacks: tuple[tuple[str, ...], ...] = ()  # Those whose maps are the layers of one texture.
    transmits: bool = False  # Whether it shows the backdrop: what has been drawn behind it.
    lets_through: bool = False  # In a shadow map: whether it is glass, which stops only some light.
    premultiplied: bool = False  # Whether the colour map is.
    cutout: bool = False  # Whether that masks, and has mipmaps, which would wear its cover away.
    own_material: bool = False  # The draw names a material, in place of each entity's.
    layout: tuple[tuple[str, int], ...] = ()  # The material's blocks of numbers, and their sizes.
    code: Code | None = None
    samplers: Declarations = ()  # The code's, with the types that their textures give them.
    feeds: tuple[str, ...] = ()  # The code's uniforms that columns feed.
    lights: tuple[LightKind, ...] = ()
    fog: bool = False
    occluded: bool = False  # Whether the view's ambient occlusion dims it.

    @property
    def tangent_space(self) -> bool:
        """Whether it needs tangents, or the UVs to derive them from."""
        brushed = self.physical and "anisotropy" in dict(self.layout)
        return brushed or any(CHANNELS[name].tangent_space for name in self.maps)

    @property
    def pixel_code(self) -> bool:
        """Whether the user's code runs for each pixel."""
        return self.code is not None and bool(self.code.surface.text or self.code.fragment.text)
