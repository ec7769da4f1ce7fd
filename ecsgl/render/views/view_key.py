"""What a batch is made for, besides its own bin."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.material.render_texture import RenderTexture
from ecsgl.components.material.texture import Map
from ecsgl.components.spatial.view_state import State
from ecsgl.shaders.key import COLOR_PASS, DEPTH_PASS, ID_PASS, NORMAL_PASS
from ecsgl.shaders.lights import LightKind

PASS_KEYS = {"color": COLOR_PASS, "ids": ID_PASS, "normals": NORMAL_PASS, "shadow": DEPTH_PASS}


class ViewKey(NamedTuple):
    """What is the same for all of a view's batches."""

    lights: tuple[LightKind, ...]
    light_maps: tuple[tuple[str, Map, int], ...]
    fog: bool
    casting: str  # For a shadow map: whether its light's rays are "parallel" or "radial".
    own_picture: RenderTexture | None  # A view cannot show the texture that it is drawing.

    @property
    def unlit(self) -> tuple[object, ...]:
        """All that matters to what is not lit."""
        return self[2:]


class Setup(NamedTuple):
    state: State
    around: ViewKey
    sink: int  # How many sliced groups lie over this one.
    sprites: tuple[tuple[int, Map], ...]  # The links and images of its sprites in the atlas.
    text_scale: float
