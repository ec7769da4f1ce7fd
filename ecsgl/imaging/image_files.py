"""Image files: through Pillow, but for KTX2 and those of high dynamic range."""

import struct
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike, as_path, reading, writing
from ecsgl.imaging.pixels import TOO_LARGE, check_area

_KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n"
_GREEN_AS_ALPHA = ((163, 4), (166, 5))  # KTX2's models and last channels: ETC1S GGG, UASTC RRRG.


def is_hdr(path: PathLike) -> bool:
    """Whether its suffix stands for linear light with no limit of 1."""
    return as_path(path).suffix.lower() in (".exr", ".hdr")


def read_image(path: PathLike) -> NDArray[Any]:
    with reading(path, "an image") as file, file.open("rb") as stream:
        if not is_hdr(file):
            return decode_image(stream)
        from ecsgl.imaging.hdr_files import read_hdr

        return read_hdr(file)


def decode_image(stream: IO[bytes]) -> NDArray[Any]:
    """The pixels, upright. 16-bit, 32-bit and float greys keep their depth; the rest are 8-bit."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    if (head := stream.read(len(_KTX2))) == _KTX2:
        return _decode_ktx2(head + stream.read())
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(stream)
            check_area(opened.width, opened.height)
            if opened.format == "EPS":  # Pillow would have Ghostscript run it.
                raise BadValueError("It is PostScript. Save it as PNG.")
            image = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise BadValueError(f"{TOO_LARGE} more. Scale it down.") from None
    except UnidentifiedImageError:
        raise BadValueError("It is in no format that Pillow reads. Save it as PNG.") from None
    if image.mode != "F" and not image.mode.startswith("I"):
        return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    grey = np.asarray(image)
    if image.mode == "F" or grey.min() < 0 or grey.max() > 65535:
        return grey
    grey = grey.astype(np.uint16)
    if "transparency" not in image.info:
        return grey
    return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])


def _decode_ktx2(data: bytes) -> NDArray[Any]:
    """The largest level of a Basis Universal texture. The library leaves its layout to us."""
    basis = require("opengl_basisu", "ktx2")
    texture = basis.open(data)
    check_area(texture.width, texture.height)
    pixels = np.asarray(texture.transcode(basis.Target.RGBA8).data)
    format, format_size, keys, keys_size = struct.unpack_from("<4I", data, 48)
    if b"KTXorientation\0ru" in data[keys : keys + keys_size]:
        pixels = pixels[::-1]
    if (data[format + 12], data[format + format_size - 13] & 15) in _GREEN_AS_ALPHA:
        return np.dstack([pixels[..., 0], pixels[..., 3], np.zeros_like(pixels[..., 0])])
    return pixels[..., : 3 + texture.has_alpha]


def image_format(path: Path) -> str:
    """Pillow's name for the format that a suffix stands for, if it can write that."""
    from PIL import Image

    Image.preinit()  # The common formats; asking for any other loads every plug-in.
    suffix = path.suffix.lower()
    name = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if name is None or name not in Image.SAVE:
        raise BadValueError(f"{path}: the suffix must name an image format, such as .png.")
    return name


def write_image(path: PathLike, pixels: NDArray[Any], dpi: float | None = None) -> None:
    """Write RGBA or greys in the format that the suffix names; on white, if it has no alpha."""
    from PIL import Image

    if is_hdr(target := as_path(path)):
        from ecsgl.imaging.hdr_files import write_hdr

        write_hdr(target, pixels)
        return
    name, image = image_format(target), Image.fromarray(pixels)
    if name in ("JPEG", "PPM", "EPS", "BMP", "DIB", "PCX"):
        page = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(page, image.convert("RGBA")).convert("RGB")
    options: dict[str, Any] = {"dpi": (dpi, dpi)} if dpi else {}
    with writing(target) as partial, partial.open("w+b" if partial.is_file() else "wb") as file:
        image.save(file, name, **options)
