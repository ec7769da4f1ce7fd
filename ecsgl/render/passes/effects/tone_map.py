"""Tone mapping: curves that bring light of any strength within what a screen shows."""

from ecsgl.core import checks
from ecsgl.render.passes.effects.effect import Effect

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
