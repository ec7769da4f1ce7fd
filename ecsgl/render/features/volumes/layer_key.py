"""What decides the GLSL of one volume or overlay."""

from typing import NamedTuple


class LayerKey(NamedTuple):
    source: str  # "values", "volume" or "texture".
    lookup: str = ""  # Its palette: "ramp", "labels" or "grid".
    local: bool = False  # Whether a volume is sampled in the mesh's own space.
    gaps: bool = False  # Whether any of its values is NaN or infinite.
    filter: str = ""  # A volume's, if it has gaps: the sampler cannot interpolate around them.
    cut: bool = False  # Whether each vertex brings the values and weights of a triangle's corners.

    @property
    def labels_corners(self) -> bool:
        """Whether a geometry shader gives each pixel the values at its face's corners.

        Labels cannot be interpolated, nor can values beside a NaN.
        """
        return self.source == "values" and (self.lookup == "labels" or self.gaps) and not self.cut
