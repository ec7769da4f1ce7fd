"""The program key of ray casting: an isosurface, or a march through one volume or several."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from ecsgl.components.scientific.volume import Volume
from ecsgl.render.features.volumes.key import OverlayKey, voxel_value
from ecsgl.shaders.builder import ShaderBuilder
from ecsgl.shaders.key import ShadingKey
from ecsgl.shaders.program_key import FeatureKey, ProgramKey
from ecsgl.shaders.source import FIXED_ROWS, sections


class MediumKey(NamedTuple):
    """One volume of a ray's."""

    layers: tuple[OverlayKey, ...]  # Itself, then those that are fused with it.
    rendering: str
    lit: bool
    sharp: bool  # Whether a threshold gives it a smooth surface.
    clips: tuple[int, int]  # The first and the end of its material's rows of clip planes.

    @classmethod
    def of(cls, layers: tuple[OverlayKey, ...], volume: Volume, shading: ShadingKey) -> MediumKey:
        ends = accumulate((size for _, size in shading.layout), initial=FIXED_ROWS)
        blocks = zip(shading.layout, ends, strict=False)
        clips = [(row, row + size) for (name, size), row in blocks if name == "clip"]
        smooth = volume.filter == "linear" and layers[0].lookup != "labels"
        sharp = smooth and volume.rendering == "composite" and volume.palette.threshold is not None
        return cls(layers, volume.rendering, shading.lit, sharp, clips[0] if clips else (0, 0))


@dataclass(frozen=True)
class RayKey(FeatureKey):
    """It follows a `VolumeKey` that has all the layers of its media, in turn."""

    media: tuple[MediumKey, ...]
    own_colors: bool = False  # Whether an isosurface has its voxels' colours, or its material's.
    casting: bool = False

    def add_to(self, shader: ShaderBuilder, key: ProgramKey) -> None:
        joint, surface = len(self.media) > 1, self.media[0].rendering == "isosurface"
        # No faces, so no facets for shadows to follow.
        shader.define(impostor=True, filled=False, joint=joint)
        shader.define(own_colors=self.own_colors, casting=self.casting)
        shader.vary("flat mat3 local_from_world", "flat uint material")
        shader.use(__file__, "ray", "isosurface" if surface else "march", *["joint"] * joint)
        first = 0
        for medium in self.media:
            _add_medium(shader, medium, first)
            if joint:
                shader.vary(f"flat vec4 tint_{first}", f"flat uint material_{first}")
                shader.add(
                    owners=f"uniform ivec2 owner_{first};\n",
                    looking_up=f"    look_up(owner_{first}, v.material_{first}, v.tint_{first});\n",
                )
            first += len(medium.layers)


def _add_medium(shader: ShaderBuilder, medium: MediumKey, i: int) -> None:
    own = medium.layers[0]
    value = voxel_value(i, own)
    field = f"{'gap_or_' * own.gaps}strength({value}, span_{i})"
    if own.lookup == "labels":
        field = f"float(labels(palette_{i}, {value}, span_{i}, options_{i}).a > 0.0)"
    macros = {
        "VALUE": value,
        "FIELD": field,
        "CLIPS": f"ivec2{medium.clips}",
        "LAYERS_END": i + len(medium.layers),
        "GAPS": int(own.gaps),
        "LIT": int(medium.lit),
        "SHARP": int(medium.sharp),
        "MAXIMUM": int(medium.rendering == "maximum"),
    }
    shader.add(fields="".join(f"#define {name}_{i} {text}\n" for name, text in macros.items()))
    shader.add(**{k: text.replace("@", str(i)) for k, text in sections(__file__, "field").items()})
