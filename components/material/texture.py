"""Textures: images, and how they are sampled."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

import numpy as np

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.core.files import PathLike
from ecsgl.core.limits import Limits
from ecsgl.core.schema import declared
from ecsgl.ecs.parts import Array, Part, Region, as_region, editing
from ecsgl.ecs.tracked import Setting, Tracked
from ecsgl.imaging import image_files
from ecsgl.imaging.pixels import full_scale

Filter = str | tuple[str, str]
Wrap = str | tuple[str, str]


def _one_or_pair(*choices: str, alone: tuple[str, ...] = ()) -> checks.Check[Any]:
    def check(label: str, value: Any) -> str | tuple[str, str]:
        if not (isinstance(value, tuple | list) and len(value) == 2):
            return checks.choice(*alone, *choices)(label, value)
        first, second = checks.several(checks.choice(*choices))(label, value)
        return first if first == second else (first, second)

    return checks.described(check, choices=(*alone, *choices))


class Image(Part):
    """`pixels`: (height, width) or (height, width, 1 to 4 channels)."""

    kind = "image"
    axes = 2

    @property
    def pixels(self) -> Array:
        return self.arrays["pixels"]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.pixels.dtype

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.pixels.shape[:2]
        return width, height

    @property
    def translucent(self) -> bool:
        pixels = self.pixels
        return pixels.shape[2:] in ((2,), (4,)) and self.fact(
            "alpha", lambda: bool(pixels[..., -1].min() < full_scale(pixels))
        )

    @property
    def partly_clear(self) -> bool:
        """Whether any pixel is neither opaque nor wholly transparent."""
        alpha, opaque = self.pixels[..., -1], full_scale(self.pixels)
        return self.translucent and self.fact(
            "partly", lambda: bool(((alpha > 0) & (alpha < opaque)).any())
        )


class Map(NamedTuple):
    """What drawing needs of a texture."""

    image: Image
    filter: Filter
    wrap: Wrap
    anisotropy: int | None = None

    @property
    def crisp(self) -> bool:
        """Whether its pixels are squares when it is enlarged."""
        return self.filter in ("nearest", ("nearest", "linear"))

    @property
    def mipmapped(self) -> bool:
        return self.filter in ("linear", ("nearest", "linear"))


class Texture(Tracked):
    """An image, top row first. On an entity it is the base colour map.

    As a colour it is sRGB: integers up to 255 (`uint16`: 65535) or floats up to 1, with 1 channel
    for grey, 2 for grey and alpha, 3 or 4. Editing it uploads the region that differs; a new
    `filter` or `wrap` uploads nothing. `wrap="auto"` repeats only if the UVs leave the image;
    a pair, such as `("repeat", "clamp")`, is for U and V. A pair of filters is for when it is
    enlarged and when it is shrunk. `anisotropy`, from 1 to 16, keeps a linear one sharp at a slant.
    By default it is 8 for a material's channels on a GPU, and otherwise 1.
    """

    role = "texture"
    may_be_large = True
    filter = Setting(_one_or_pair("linear", "nearest"), "linear", "sampler")
    wrap = Setting(_one_or_pair("repeat", "clamp", "mirror", alone=("auto",)), "auto", "sampler")
    anisotropy = Setting(checks.optional(checks.whole(1, 16)), None, "sampler")

    def __init__(
        self,
        pixels: Any,
        *,
        filter: Filter = "linear",
        wrap: Wrap = "auto",
        anisotropy: int | None = None,
    ) -> None:
        self._image = Image.of({"pixels": _as_pixels(pixels)})
        self._assign(filter=filter, wrap=wrap, anisotropy=anisotropy)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        filter: Filter = "linear",
        wrap: Wrap = "auto",
        anisotropy: int | None = None,
    ) -> Self:
        """Any image file that Pillow reads, turned upright. An .hdr or .exr is linear floats."""
        return cls(image_files.read_image(path), filter=filter, wrap=wrap, anisotropy=anisotropy)

    @classmethod
    def puff(cls, ragged: float = 1.0, sheet: Any = 1, side: int = 64, seed: int = 0) -> Self:
        """A white puff with a soft edge, for particles. With `ragged` 0 it is a round glow.

        A `sheet` of (columns, rows) has frames that billow in a loop, each `side` pixels wide.
        """
        from ecsgl.imaging.puffs import puffs

        columns, rows = checks.by_axis(checks.whole(1, 8))("The sheet of a puff", sheet)
        ragged, seed = checks.fraction("ragged", ragged), checks.count("The seed", seed)
        side = checks.whole(2, 256)("The side of a puff", side)
        return cls(puffs(side, ragged, columns, rows, seed))

    @classmethod
    def of(cls, image: Image) -> Self:
        texture = cls.__new__(cls)
        texture._image = image
        return texture

    def show(self, image: Image) -> None:
        """Take on an image that is new, or has new content."""
        self._image = image
        self._changed("image")

    @property
    @declared
    def pixels(self) -> Array:
        """The image, read-only. Assign another, or use `edit`."""
        return self._image.lend("pixels")  # type: ignore[return-value]

    @pixels.setter
    def pixels(self, value: Any) -> None:
        pixels = _as_pixels(value)
        if (size := pixels.shape[1::-1]) != self.size:
            for limits in self._limits():
                limits.check("A Texture", size)
        self._write(pixels)

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) in pixels."""
        return self._image.size

    @property
    def batch_key(self) -> Map:
        return Map(self._image, self.filter, self.wrap, self.anisotropy)

    def sampled(
        self, *, filter: Filter = "linear", wrap: Wrap = "auto", anisotropy: int | None = None
    ) -> Self:
        """The same image, sampled in another way. They share one upload until either is edited."""
        self._image.shared = True
        texture = self.of(self._image)
        texture._assign(filter=filter, wrap=wrap, anisotropy=anisotropy)
        return texture

    def copy(self) -> Self:
        """A texture of the same content, to be edited on its own."""
        return self._copy_with(_image=self._image.copy())

    __copy__ = copy

    def edit(self, region: Any = None) -> AbstractContextManager[Array]:
        """A writable copy of the pixels, stored when the block ends.

        `region` narrows it to rows and columns, as `np.s_[10:20, 30:40]` does.
        """
        within = as_region("The region to edit", region, self._image.pixels.shape[:2])

        def commit(values: Array) -> None:
            self._write(checks.all_finite("Texture.pixels", values.copy()), within)

        return editing(lambda: self._image.pixels, within, commit)

    def _restore(self, values: dict[str, Any]) -> None:
        self._image = Image.of({"pixels": _as_pixels(values.pop("pixels", None))})
        super()._restore(values)

    def _check_size(self, limits: Limits) -> None:
        limits.check("A Texture", self.size)

    def _write(self, pixels: Array, region: Region = ()) -> None:
        def write() -> bool:
            if differs := not self._image.holds("pixels", pixels, region):
                self._image = self._image.own()
                self._image.write("pixels", pixels, region)
            return differs

        self._commit("image", write)

    def __repr__(self) -> str:
        return "<Texture of {}x{} pixels>".format(*self.size)


def _as_pixels(value: Any) -> Array:
    label = "Texture.pixels"
    array = checks.numbers(label, checks.not_a_path(label, value, "Texture.load"))
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size:
        first = array.ndim == 3 and len(array) <= 4 < array.shape[2]
        raise BadValueError(
            f"{label} must have shape (height, width) or (height, width, 1 to 4), "
            f"not {array.shape}.{' Try np.moveaxis(pixels, 0, -1).' if first else ''}"
        )
    if array.dtype.kind == "f":
        return checks.all_finite(label, checks.as_float32(array))
    if array.dtype.kind == "b":
        return array.astype(np.uint8, order="C") * np.uint8(255)
    stored = np.int32 if array.itemsize == 8 else array.dtype.newbyteorder("=")
    pixels = array.astype(stored, order="C")
    if array.itemsize == 8 and (pixels != array).any():
        raise BadValueError(f"{label} holds integers beyond 32 bits. Pass floats instead.")
    return pixels
