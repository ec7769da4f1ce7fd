"""Images of high dynamic range: OpenEXR through its own library, and Radiance through FFmpeg."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.core.files import writing
from ecsgl.imaging.pixels import check_area

Light = NDArray[np.float32]
_PLANES = "gbrpf32le"  # FFmpeg's name for RGB floats.


def read_hdr(path: Path) -> Light:
    """Linear values, top row first. NaN reads as 0, and infinity as the largest half float."""
    pixels = _read_exr(path) if path.suffix.lower() == ".exr" else _read_radiance(path.read_bytes())
    return np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=65504, neginf=-65504)


def write_hdr(path: Path, rgb: Light) -> None:
    rgb = np.ascontiguousarray(rgb, np.float32)
    with writing(path) as draft:
        (_write_exr if path.suffix.lower() == ".exr" else _write_radiance)(draft, rgb)


def _read_exr(path: Path) -> Light:
    exr = require("OpenEXR", "hdr")
    if not exr.isOpenExrFile(str(path)):
        raise BadValueError("It is no OpenEXR file, whatever its suffix says.")
    first, last = exr.File(str(path), header_only=True).header()["dataWindow"]
    check_area(*(last.astype(int) - first + 1).tolist())
    if not (file := exr.File(str(path), separate_channels=True)).parts:
        raise BadValueError("Its pixels are damaged or cut short.")
    channels = file.channels()
    for names in ("RGBA", "RGB", "YA", "Y", [*channels][:1] * (len(channels) == 1)):
        if names and channels.keys() >= {*names} and "RY" not in channels:
            return np.dstack([channels[name].pixels for name in names])
    raise BadValueError(f"Its channels are {', '.join(channels)}. Save it with R, G and B.")


def _read_radiance(data: bytes) -> Light:
    av = require("av", "hdr")
    if not (size := re.match(rb"#\?.*?\n\n-Y (\d+) \+X (\d+)\n", data[:65536], re.DOTALL)):
        raise BadValueError("It has no Radiance header, or its rows are not from the top left.")
    if b"32-bit_rle_xyze" in size[0]:
        raise BadValueError("Its colours are CIE XYZ. Save it as RGB.")
    height, width = map(int, size.groups())
    check_area(width, height)
    if 127 * (len(data) - size.end()) < 8 * width * height:  # A run of 127 pixels takes 8 bytes.
        raise BadValueError(f"It is too short for {width}x{height} pixels.")
    # FFmpeg knows only one of the signatures that are in use.
    packet = av.Packet(b"#?RADIANCE" + data[data.index(b"\n") :])
    frame, *_ = av.CodecContext.create("hdr", "r").decode(packet)
    return frame.to_ndarray()  # type: ignore[no-any-return]


def _write_exr(path: Path, rgb: Light) -> None:
    exr = require("OpenEXR", "hdr")
    try:
        exr.File({"compression": exr.ZIP_COMPRESSION}, {"RGB": rgb}).write(str(path))
    except RuntimeError as error:
        raise OSError(str(error)) from None


def _write_radiance(path: Path, rgb: Light) -> None:
    av = require("av", "hdr")
    codec = av.CodecContext.create("hdr", "w")
    codec.height, codec.width, codec.pix_fmt = *rgb.shape[:2], _PLANES
    codec.sample_aspect_ratio = Fraction(1)  # Or its header says that it is infinite.
    packets = codec.encode(av.VideoFrame.from_ndarray(rgb.clip(0), _PLANES)) + codec.encode(None)
    path.write_bytes(b"".join(map(bytes, packets)))
