"""Bloom: bright light spills over its surroundings, as it does in a lens."""

from __future__ import annotations

import math

from ecsgl.components.material.shader import Shader
from ecsgl.core import checks
from ecsgl.ecs.tracked import Setting
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import PassImage
from ecsgl.render.passes.render_pass import Pass

_SMALLEST = 8  # Pixels on the short side of the last image, so a glow is one share of any view.
_LEVELS = 6  # The widest blurs, which are those that are mixed. Finer ones would only soften.
_REACH = 4  # Of a blur, in the pixels of its image.

# Each tap is bilinear. Those at the sides are mirrored, so that no light leaves the picture.
# One that is infinite or no number counts as dark, or it would cover the whole view.
_TAP = """
    vec4 tap(vec2 at) {
        vec4 light = source(1.0 - abs(1.0 - abs(at)));
        return mix(vec4(0), max(light, 0.0), lessThan(abs(light), vec4(65505)));
    }
"""
# A tent over twice the pixel. It weighs all of the source alike, even when a side is odd, so a
# small light neither flickers nor changes its strength as it moves.
_DOWN = Shader(
    common=_TAP,
    fragment="""
        vec2 scale = source_size / size, centre = uv * source_size;
        vec2 first = floor(centre - scale + 0.5) + 0.5;
        vec4 sum = vec4(0);
        float total = 0.0;
        for (int y = 0; y < 4; y += 2) for (int x = 0; x < 4; x += 2) {
            vec2 at = first + vec2(x, y);
            vec2 a = max(scale - abs(at - centre), 0.0);
            vec2 b = max(scale - abs(at + 1.0 - centre), 0.0);
            float weight = (a.x + b.x) * (a.y + b.y);
            sum += weight * tap((at + b / max(a + b, 1e-6)) / source_size);
            total += weight;
        }
        color = sum / total;
    """,
)
_UP = Shader(
    uniforms={"share": 0.5},
    common=_TAP,
    fragment="""
        vec2 by = 0.5 / source_size, across = vec2(by.x, -by.y);
        vec4 wide = tap(uv - by) + tap(uv + by) + tap(uv - across) + tap(uv + across);
        color = mix(color, wide / 4.0, share);
    """,
)
# The glow is smooth by now, and this image is the largest, so one tap does.
_MIX = Shader(uniforms={"share": 0.5}, fragment="color = mix(color, source(uv), share);")


class Bloom(Pass):
    """Spreads a share of each pixel's light, `strength`, over its surroundings. None is added or
    lost, so it shows around what is far brighter than white. Put it before a `ToneMap`."""

    needs_background, far_reaching = False, True
    strength = Setting(checks.fraction, 0.15, "effect")

    def __init__(self, strength: float = 0.15) -> None:
        self.strength = strength

    def draw(self, frame: PassContext) -> None:
        settings, levels = frame.view.settings, 1
        short = min((settings.whole.get() or frame.size)[-2:])
        while -(-short // 2**levels) >= 2 * _SMALLEST:
            levels += 1
        # In a tile, the widest blur that its overlap hides stands in for any wider ones.
        fit = max(1, int(min(levels, math.log2(settings.overlap.get() / _REACH))))
        frame.replay(_spread, frame.read("color"), frame.write("color"), self.strength, fit, levels)


def _spread(
    frame: PassContext,
    picture: PassImage,
    into: PassImage,
    strength: float,
    levels: int,
    wanted: int,
) -> None:
    chain = [picture]
    for _ in range(levels):
        chain.append(frame.image([-(-side // 2) for side in chain[-1].size]))
        frame.shade(_DOWN, chain[-1], {"source": chain[-2]})
    glow, blurs = chain.pop(), 1 + wanted - levels
    while len(chain) > 1:
        under, blurs = chain.pop(), blurs + 1
        share = 1 - 1 / blurs if blurs <= _LEVELS else 1.0  # So each blur counts the same.
        inputs = {"source": glow, "picture": under, "share": share}
        frame.shade(_UP, glow := frame.image(under.size), inputs)
    frame.shade(_MIX, into, {"source": glow, "picture": picture, "share": strength})
