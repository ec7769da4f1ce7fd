"""The program key of volumes and overlays, and the GLSL that samples, colours and stacks them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self, cast

from ecsgl.components.light.lights import DEFAULT_RIG, HemisphereLight
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.program_key import FeatureKey, ProgramKey

COLORS = ("rgb", "rgba")
_RIG, _SKY = type(DEFAULT_RIG[0]).__name__, cast(HemisphereLight, DEFAULT_RIG[-1])
_FACE_ON_AMBIENT = _SKY.intensity * (_SKY.color.linear()[1] + _SKY.ground.linear()[1]) / 2


class OverlayKey(NamedTuple):
    source: str  # "values" at vertices, "faces", "volume" or "texture".
    lookup: str = ""  # Its palette: "ramp", "labels" or "grid"; or "rgb" or "rgba", for none.
    local: bool = False  # Whether a volume is sampled in the mesh's own space.
    gaps: bool = False  # Whether any of its values is NaN or infinite.
    filter: str = ""  # A volume's, if it has gaps: the sampler cannot interpolate around them.
    cut: bool = False  # Whether each vertex brings the values and weights of a triangle's corners.
    quads: bool = False  # Whether a face that has a value is two triangles.
    points: bool = False  # Whether its faces are points, with one value each.

    @property
    def labels_corners(self) -> bool:
        """Whether each pixel is given the values at its face's corners.

        Labels cannot be interpolated, nor can values beside a NaN.
        """
        at_corners = self.source == "values" and not (self.cut or self.points)
        return at_corners and (self.lookup == "labels" or self.gaps)


@dataclass(frozen=True)
class VolumeKey(FeatureKey):
    overlays: tuple[OverlayKey, ...]
    rendering: str  # Of a volume, which is the first overlay: "section", or its own field.
    recolors = True

    def canonical(self, key: ProgramKey) -> Self | None:
        return self if key.writes.color or self.rendering else None

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        volume, isosurface = bool(self.rendering), self.rendering == "isosurface"
        labels = any(overlay.labels_corners for overlay in self.overlays)
        faces = any(overlay.source == "faces" for overlay in self.overlays)
        shader.triangles = max(shader.triangles, int(labels or faces))
        rigged = has_default_rig(key.shading)
        shader.define(true_color=rigged and any(overlay.lookup for overlay in self.overlays))
        shader.add(face_on_ambient=f"const float FACE_ON_AMBIENT = {_FACE_ON_AMBIENT:.6f};\n")
        shader.define(volume=volume and not isosurface, isosurface=isosurface, corner_labels=labels)
        shader.vary("flat vec4 tint", "vec3 offset")
        shader.use(__file__, "overlays")
        for i, overlay in enumerate(self.overlays):
            shader.vary("vec3 local", when=volume or overlay.local)
            shader.vary("vec2 uv", when=overlay.source == "texture")
            if overlay.source == "values":
                _add_values(shader, i, overlay, key.vertex.corners)
            elif overlay.source == "faces":
                _add_faces(shader, i, overlay)
            layer = f"overlay_{i}(at), options_{i}, {int(bool(overlay.lookup))}.0"
            chosen = f"layers.x <= {i} && {i} < layers.y"
            shader.add(
                overlay_functions=_function(i, overlay, own=volume),
                stack_overlays=f"    if ({chosen}) color = stack(color, base, {layer});\n",
            )


def has_default_rig(shading: ShadingKey) -> bool:
    return any(kind.name == _RIG for kind in shading.lights)


def _types(overlay: OverlayKey) -> tuple[str, str]:
    """The GLSL types of one value, and of those at a face's three corners."""
    return ("vec2", "mat3x2") if overlay.lookup == "grid" else ("float", "vec3")


def _add_values(shader: ShaderBuilder, i: int, overlay: OverlayKey, corners: int) -> None:
    """Carry an overlay's values from the vertices to the pixels."""
    one, three = _types(overlay)
    attributes = [(three if overlay.cut else one, f"values_{i}", "flat " * overlay.cut)]
    for type, name, flat in attributes + [("vec3", f"weights_{i}", "")] * overlay.cut:
        shader.vary(f"{flat}{type} {name}")
        shader.add(
            vertex_declarations=f"in {type} in_{name};\n", vertex_end=f"    v.{name} = in_{name};\n"
        )
    if overlay.labels_corners:
        pulls = (
            f"    pull({min(corner, corners - 1)});\n    corners_{i}[{corner}] = in_values_{i};\n"
            for corner in range(3)
        )
        shader.add(
            primitive_declarations=f"flat out {three} corners_{i};\n", primitive_end="".join(pulls)
        )


def _add_faces(shader: ShaderBuilder, i: int, overlay: OverlayKey) -> None:
    """Each corner fetches the value of its face."""
    one, width = _types(overlay)[0], 2 if overlay.lookup == "grid" else 1
    fetches = (
        f"face_value(array_values_{i}, {1 + overlay.quads}, {width}, {at})" for at in range(width)
    )
    shader.add(primitive_declarations=f"uniform isamplerBuffer array_values_{i};\n")
    shader.add(
        primitive_declarations=f"flat out {one} face_{i};\n",
        primitive_end=f"    face_{i} = {one}({', '.join(fetches)});\n",
    )


def voxel_value(i: int, overlay: OverlayKey) -> str:
    """The GLSL of a volume's value at `ijk`."""
    if overlay.lookup in COLORS:
        return f"{overlay.lookup}_value(voxel_color(voxels_{i}, ijk))"
    by_hand = overlay.gaps and overlay.filter == "linear"
    return f"{'voxel_among_gaps' if by_hand else 'voxel'}(voxels_{i}, ijk)"


def _function(i: int, overlay: OverlayKey, *, own: bool) -> str:
    """`at` is in the entity's `own` space, or else an offset from the eye."""
    declarations = f"uniform vec4 options_{i};\n"
    if overlay.source == "texture":
        declarations += f"uniform sampler2D image_{i};\n"
        color = f"straight(texture(image_{i}, v.uv))"
        return f"{declarations}vec4 overlay_{i}(vec3 at) {{ return {color}; }}\n"
    declarations += f"uniform sampler2D palette_{i};\nuniform vec4 span_{i};\n"
    guard, value = "", f"v.values_{i}"
    between = "nearest" if overlay.lookup == "labels" else "among_gaps"
    if overlay.source == "volume":
        declarations += f"uniform sampler3D voxels_{i};\nuniform mat4 to_texture_{i};\n"
        declarations += f"uniform vec3 datum_{i}, tie_{i};\n"
        at = "v.local" if overlay.local else "at" if own else f"from_datum(datum_{i}, at)"
        guard = f"    vec3 ijk = (to_texture_{i} * vec4({at}, 1)).xyz;\n"
        guard += "    if (outside(ijk)) return vec4(0);\n"
        guard += f"    ijk += tie_{i};\n"
        value = voxel_value(i, overlay)
        if overlay.lookup in COLORS:
            guard += f"    vec4 own = voxel_color(voxels_{i}, ijk);\n"
            value = f"{overlay.lookup}_value(own)"
    elif overlay.source == "faces":
        declarations += f"flat in {_types(overlay)[0]} face_{i};\n"
        value = f"face_{i}"
    elif overlay.cut:
        value = f"{between}({value}, v.weights_{i})"
    elif overlay.labels_corners:
        declarations += f"flat in {_types(overlay)[1]} corners_{i};\n"
        value = f"{between}(corners_{i}, corner_weights)"
    colors = "own" if overlay.lookup in COLORS else f"palette_{i}"
    color = f"{overlay.lookup}({colors}, {value}, span_{i}, options_{i})"
    return f"{declarations}vec4 overlay_{i}(vec3 at) {{\n{guard}    return {color};\n}}\n"
