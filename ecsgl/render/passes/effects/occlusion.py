"""Ambient occlusion: how much of the sky each pixel sees, for the opaque pass to light it by."""

from __future__ import annotations

from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting
from ecsgl.gpu.draws import REPLACE, Inputs
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import SHADOWS, PassImage
from ecsgl.render.passes.opaque import prepass
from ecsgl.render.passes.render_pass import Pass
from ecsgl.shaders.fullscreen import FullscreenKey

_WHOLE = 256  # A view with more pixels than this on its short side is searched at half its size.
_REACH = 0.5  # Of that side.
_STEPS = 6  # As in horizons.glsl.
_STAGES = ("horizons", 0, "rgba32f"), ("blur", 1, "rgba32f"), ("blur", 3, "rg32f")


class AmbientOcclusion(Pass):
    """Dims ambient and environment light in creases, in corners and under things, at any scale.

    A `strength` of 1 is true to life, and more is darker. It runs before the scene is lit,
    wherever it is among the effects.
    """

    modifies, occludes, far_reaching = (SHADOWS,), True, True
    strength = Setting(checks.number(0, 16), 1.0, "effect")

    def __init__(self, strength: float = 1.0) -> None:
        self.strength = strength

    def draw(self, frame: PassContext) -> None:
        view, size = frame.view, frame.size
        short, overlap = min((view.settings.whole.get() or size)[-2:]), view.settings.overlap.get()
        if short > _WHOLE:
            size, short, overlap = (-(-size[0] // 2), -(-size[1] // 2)), -(-short // 2), overlap / 2
        span = max(1.0, short / _WHOLE), min(_REACH * short, overlap)
        found = frame.replay(
            _search, prepass(frame, size), view.camera.get().extent, span, self.strength
        )
        view.services.renderer.bind_texture("sky_visibility", found.texture)


def _search(
    frame: PassContext,
    image: PassImage,
    extent: tuple[float, ...],
    span: tuple[float, float],
    strength: float,
) -> PassImage:
    """`span` is from the nearest to the farthest pixel that is looked at."""
    (left, right, bottom, top), size = extent, image.size
    across, up = (right - left) / size[0], (top - bottom) / size[1]
    nearest, farthest = span
    uniforms = {
        "extent": (left + across / 2, bottom + up / 2, across, up),
        "stride": (nearest, max(farthest / nearest, 2) ** (1 / _STEPS)),
        "strength": strength,
    }
    for name, spacing, format in _STAGES:
        textures = {"source": frame.view.services.resources.sampled(image)}
        inputs = Inputs(3, REPLACE, textures=textures, uniforms=uniforms | {"spacing": spacing})
        image = frame.image(size, format)
        frame.fullscreen(FullscreenKey(f"occlusion/{name}"), inputs, image)
    return image
