"""Fast approximate antialiasing, which finds edges in the finished picture."""

from ecsgl.components.material.shader import Shader
from ecsgl.render.passes.effects.effect import Effect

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
