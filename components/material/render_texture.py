"""The image of a texture that shows what a view draws."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from ecsgl.components.material.texture import Image
from ecsgl.core.errors import StateError
from ecsgl.ecs.parts import Array, Region
from ecsgl.maths.rows import read_only


class PixelSource(Protocol):
    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def translucent(self) -> bool: ...
    def read(self) -> Array: ...
    def locate(self) -> Any:
        """Where its pixels are on the GPU. None before they are first drawn."""


class RenderTexture(Image):
    """It is copied on the GPU, premultiplied. Its revision rises whenever the view is drawn."""

    def __init__(self, source: PixelSource) -> None:
        super().__init__({})
        self.source = source

    @property
    def pixels(self) -> Array:
        return read_only(self.source.read())

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8)

    @property
    def size(self) -> tuple[int, int]:
        return self.source.size

    @property
    def translucent(self) -> bool:
        return self.source.translucent

    def renew(self) -> None:
        self.revision += 1
        self._facts.clear()
        self._notify()

    def lend(self, name: str) -> Array:
        return self.pixels

    def write(self, name: str, values: Array | None, region: Region = ()) -> None:
        raise StateError("A view draws this texture's pixels. To edit them, take texture.copy().")

    def copy(self) -> Any:
        return Image.of({"pixels": self.pixels})

    def __reduce__(self) -> tuple[Any, ...]:
        return self.copy().__reduce__()  # type: ignore[no-any-return]
