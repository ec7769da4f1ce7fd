"""Post-processing effects: passes that are one snippet of GLSL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.components.material.shader import Shader
from ecsgl.components.material.snippets import as_name
from ecsgl.components.material.texture import Texture
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.items import Items
from ecsgl.ecs.tracked import Setting
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, DEPTH, PassImage
from ecsgl.render.passes.render_pass import Pass


class Effect(Pass):
    """A fragment snippet, or a `Shader` with one, that is run on every pixel of a view.

    It may write `color`, which is linear, premultiplied and not yet limited to 1. It sees `uv` and
    `pixel` from the top left, `size`, `time`, `picture(uv)`, `depth(uv)`, and its own inputs.
    `reads` names other images, such as "normals", which it then has as `normals(uv)`.
    """

    _inputs = Setting(checks.instance(Material), None, "effect")  # Holds and checks the values.
    _images = Setting(checks.several(as_name), (), "effect")

    def __init__(
        self,
        fragment: str | Shader,
        *,
        uniforms: Mapping[str, Any] | None = None,
        textures: Mapping[str, Texture] | None = None,
        reads: Iterable[str] = (),
    ) -> None:
        self._assign(_images=checks.several(as_name)("Effect.reads", reads))
        if not isinstance(fragment, Shader):
            samplers = list(checks.mapping("Effect.textures", textures))
            fragment = Shader(fragment=fragment, uniforms=uniforms, samplers=samplers)
        if fragment.code.attributes or fragment.code.varyings:
            raise BadValueError("An Effect has no vertices, so its Shader can have no attributes.")
        self._inputs = Material(shader=fragment, uniforms=uniforms, textures=textures)

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        """The images that it samples."""
        depth = self._shader.code.mentions(DEPTH)
        return tuple(dict.fromkeys([COLOR, *[DEPTH] * depth, *self._images]))

    @property
    def uniforms(self) -> Items[Any]:
        """The snippet's uniforms by name. It takes item assignment."""
        return self._inputs.uniforms

    @property
    def textures(self) -> Items[Texture]:
        """The snippet's textures by name. It takes item assignment."""
        return self._inputs.textures

    def draw(self, frame: PassContext) -> None:
        images = [frame.read(name) for name in self.reads]
        frame.replay(self._shade, frame.write(COLOR), *images)

    def _shade(self, frame: PassContext, into: PassImage, *images: PassImage) -> None:
        names = ("picture" if name == COLOR else name for name in self.reads)
        inputs = {**self.uniforms, **self.textures, **dict(zip(names, images, strict=True))}
        frame.shade(self._shader, into, inputs)

    @property
    def _shader(self) -> Shader:
        assert self._inputs.shader is not None
        return self._inputs.shader


_CURVES = {
    # Khronos PBR Neutral: colours pass unchanged up to 0.76, less the 4% that dielectrics reflect.
    "neutral": """
        float least = min(c.r, min(c.g, c.b));
        c -= least < 0.08 ? least - 6.25 * least * least : 0.04;
        float peak = max(c.r, max(c.g, c.b));
        if (peak > 0.76) {
            float pressed = 1.0 - 0.0576 / (peak - 0.52);
            c = mix(vec3(pressed), c * pressed / peak, 1.0 / (0.15 * (peak - pressed) + 1.0));
        }
    """,
    # Stephen Hill's fit of the ACES rendering and output transforms.
    "aces": """
        c *= mat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
        c = (c * (c + 0.0245786) - 0.000090537) / (c * (0.983729 * c + 0.432951) + 0.238081);
        c *= mat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605,
                  -0.00327, -0.07276, 1.07602);
    """,
}


class ToneMap(Effect):
    """Brings light of any strength within the screen's: "neutral" (Khronos PBR) or "aces".

    It leaves the background's colour alone, unless there is `Fog`, or an `Effect` comes before it.
    """

    adds_background = True

    def __init__(self, curve: str = "neutral", exposure: float = 1.0) -> None:
        steps = _CURVES[checks.choice(*_CURVES)("The curve of a ToneMap", curve)]
        super().__init__(
            f"""
                vec4 behind = backdrop * (1.0 - color.a);
                float alpha = color.a + behind.a;
                vec3 c = max(color.rgb, 0.0) * exposure / max(alpha, 1e-6);{steps}
                color = vec4(min(clamp(c, 0.0, 1.0) * alpha + behind.rgb, alpha), alpha);
            """,
            uniforms={"exposure": 1.0},
        )
        self.exposure = exposure

    @property
    def exposure(self) -> float:
        """Multiplies the light before the curve."""
        return float(self.uniforms["exposure"])

    @exposure.setter
    def exposure(self, value: float) -> None:
        self.uniforms["exposure"] = checks.not_negative("ToneMap.exposure", value)


_LUMA = """
    float luma(vec2 at) {
        return sqrt(dot(clamp(picture(at).rgb, 0.0, 1.0), vec3(0.2126, 0.7152, 0.0722)));
    }
"""
_SMOOTH_EDGES = """
    vec2 x = vec2(1.0 / size.x, 0), y = vec2(0, 1.0 / size.y);
    float middle = luma(uv);
    vec4 sides = vec4(luma(uv - x), luma(uv + x), luma(uv - y), luma(uv + y));
    float high = max(middle, max(max(sides.x, sides.y), max(sides.z, sides.w)));
    float contrast = high - min(middle, min(min(sides.x, sides.y), min(sides.z, sides.w)));
    if (contrast < max(0.04, 0.125 * high)) return;

    // The edge runs the way in which the picture bends least.
    vec4 corners = vec4(luma(uv - x - y), luma(uv + x - y), luma(uv - x + y), luma(uv + x + y));
    vec2 bends_x = abs(corners.xz + corners.yw - 2.0 * sides.zw);
    vec2 bends_y = abs(corners.xy + corners.zw - 2.0 * sides.xy);
    vec2 bends = 2.0 * abs(sides.xz + sides.yw - 2.0 * middle);
    bool level = bends.y + bends_y.x + bends_y.y >= bends.x + bends_x.x + bends_x.y;
    vec2 pair = level ? sides.zw : sides.xy, along = level ? x : y;
    bool first = abs(pair.x - middle) >= abs(pair.y - middle);
    vec2 across = (level ? y : x) * (first ? -1.0 : 1.0);
    float rise = (first ? pair.x : pair.y) - middle, border = middle + rise / 2.0;

    // Follow it both ways to the ends of this stair, and blend by the place on the stair.
    vec2 reach = vec2(0), drift = vec2(0);
    for (int end = 0; end < 2; end++) {
        for (int i = 0; i < 10 && abs(drift[end]) < abs(rise) / 4.0; i++) {
            reach[end] += i < 4 ? 1.0 : float(i - 2);
            vec2 way = along * reach[end] * (end == 0 ? -1.0 : 1.0);
            drift[end] = luma(uv + across / 2.0 + way) - border;
        }
    }
    int nearer = reach.x < reach.y ? 0 : 1;
    float stair = 0.5 - (reach[nearer] - 0.5) / (reach.x + reach.y - 1.0);
    if (drift[nearer] * rise <= 0.0) stair = 0.0;
    float around = dot(2.0 * sides + corners, vec4(1)) / 12.0;
    float speck = smoothstep(0.0, 1.0, abs(around - middle) / contrast);
    color = picture(uv + across * max(stair, 0.5 * speck * speck));
"""


class FXAA(Effect):
    """Smooths jagged edges, for less than multisampling costs. Put it after a `ToneMap`."""

    def __init__(self) -> None:
        super().__init__(Shader(common=_LUMA, fragment=_SMOOTH_EDGES))
