"""KTX2 files, made of UASTC's blocks of one colour."""

import struct

import pytest

import ecsgl as eg

RGBA, RRRG = 3, 5  # What a UASTC file says that its channels hold.


def ktx2(colors, channels, orientation=b"rd"):
    """A column of blocks."""
    blocks = [0x17 | int.from_bytes(bytes(color), "little") << 5 for color in colors]
    pixels = b"".join(block.to_bytes(16, "little") for block in blocks)
    format = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 1, 0, 3, 3, 0, 0, 16, *[0] * 7)
    format += struct.pack("<HBB3I", 0, 127, channels, 0, 0, 2**32 - 1)
    keys = struct.pack("<I20s", 18, b"KTXorientation\0" + orientation)
    head = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, 4, 4 * len(colors), 0, 0, 1, 1, 0)
    places = struct.pack("<4I5Q", 104, 44, 148, 24, 0, 0, 176, len(pixels), len(pixels))
    return head + places + format + keys + bytes(4) + pixels


@pytest.mark.parametrize(
    ("channels", "orientation", "ends"),
    [
        (RGBA, b"rd", [[10, 10, 10, 200], [90, 90, 90, 40]]),
        (RGBA, b"ru", [[90, 90, 90, 40], [10, 10, 10, 200]]),
        (RRRG, b"rd", [[10, 200, 0], [90, 40, 0]]),
    ],
)
def test_it_is_upright_and_a_green_that_is_stored_as_alpha_is_green(
    tmp_path, channels, orientation, ends
):
    data = ktx2([(10, 10, 10, 200), (90, 90, 90, 40)], channels, orientation)
    (tmp_path / "a.ktx2").write_bytes(data)
    assert eg.Texture.load(tmp_path / "a.ktx2").pixels[[0, -1], 0].tolist() == ends
