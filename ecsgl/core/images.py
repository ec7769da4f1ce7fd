"""Image files, through Pillow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError
from ecsgl.core.files import PathLike, as_path, reading, writing


def read_image(path: PathLike) -> NDArray[Any]:
    """The pixels, upright. 16-bit and float images keep their depth; the rest are 8-bit."""
    from PIL import Image, ImageOps

    with reading(path, "an image") as file, Image.open(file) as opened:
        image = ImageOps.exif_transpose(opened)
        if image.mode == "F":
            return np.asarray(image)
        if not image.mode.startswith("I"):
            return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        grey = np.asarray(image).clip(0, 65535).astype(np.uint16)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])


def write_image(path: PathLike, rgba: NDArray[np.uint8]) -> None:
    """Write pixels in the format that the suffix names, without alpha if it has none."""
    from PIL import Image

    target = as_path(path)
    Image.preinit()  # The common formats; asking for any other loads every plug-in.
    suffix = target.suffix.lower()
    name = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if name not in Image.SAVE:
        raise BadValueError(f"{target}: the suffix must name an image format, such as .png.")
    image = Image.fromarray(rgba)
    with writing(target) as partial:
        (image.convert("RGB") if name in ("JPEG", "PPM", "EPS") else image).save(partial, name)
