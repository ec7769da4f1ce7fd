"""Device limits on the size of images, as plain data that a world can know without GL."""

from typing import NamedTuple

from ecsgl.core.errors import GraphicsError


class Limits(NamedTuple):
    device: str
    flat: int  # The longest side of a texture or a picture.
    solid: int  # That of a volume.

    def check(self, what: str, size: tuple[int, ...]) -> None:
        limit = self.solid if len(size) == 3 else self.flat
        if max(size) > limit:
            raise GraphicsError(
                f"{what} is {'x'.join(map(str, size))}, but {self.device} allows at most {limit} "
                "along a side. Make it smaller."
            )
