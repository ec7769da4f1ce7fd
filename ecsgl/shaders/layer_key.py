"""What decides the GLSL of one volume or overlay."""

from typing import NamedTuple


class LayerKey(NamedTuple):
    source: str  # "values", "volume" or "texture".
    lookup: str = ""  # Its palette: "ramp", "labels" or "grid".
    local: bool = False  # Whether a volume is sampled in the mesh's own space.

    @property
    def labels_corners(self) -> bool:
        """Whether a pixel takes the value of its nearest corner, since labels cannot be mixed."""
        return (self.source, self.lookup) == ("values", "labels")
