"""Eye-dome lighting: shading from depths alone, for point clouds and lines that have no normals."""

from __future__ import annotations

from ecsgl.core import checks
from ecsgl.render.passes.effects.effect import Effect

# A step in depth is measured in the pixel's own size, so any scale and either projection shade
# alike. Each neighbour's share levels off, so that a silhouette is dark but no speck is black.
_SHADE = """
    float own = depth(uv), reach = max(radius * pixel_ratio, 1.0), sum = 0.0;
    if (isinf(own)) return;
    vec3 up = vec3(clip_from_offset[0].y, clip_from_offset[1].y, clip_from_offset[2].y);
    float side = 2.0 * (z_from_depth.z * own + z_from_depth.w) / view_size.y;
    side /= length(cross(up, depth_from_offset.xyz));
    for (int i = 0; i < 8; i++) {
        vec2 way = round(reach * vec2(cos(0.785398 * float(i)), sin(0.785398 * float(i))));
        float other = depth(clamp(uv + way / size, 0.5 / size, 1.0 - 0.5 / size));
        float slope = max(own - other, 0.0) / (side * length(way));
        sum += slope / (1.0 + slope / 8.0);
    }
    color.rgb *= exp(-strength * sum / 16.0);
"""


class EyeDome(Effect):
    """Darkens each pixel by how far its neighbours, `radius` pixels away, stand in front of it.

    That shows the shape of a point cloud, at any scale. More `strength` is darker.
    """

    needs_background = False

    def __init__(self, strength: float = 1.0, radius: float = 1.5) -> None:
        super().__init__(_SHADE, uniforms={"strength": 1.0, "radius": 1.0})
        self.strength, self.radius = strength, radius

    @property
    def strength(self) -> float:
        """How dark the shade is. 0 is none."""
        return float(self.uniforms["strength"])

    @strength.setter
    def strength(self, value: float) -> None:
        self.uniforms["strength"] = checks.not_negative("EyeDome.strength", value)

    @property
    def radius(self) -> float:
        """How wide the dark rim behind a silhouette is, in pixels."""
        return float(self.uniforms["radius"])

    @radius.setter
    def radius(self, value: float) -> None:
        self.uniforms["radius"] = checks.positive("EyeDome.radius", value)
