import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.support import ASSETS, assert_near, centre, face_on, unlit


@pytest.fixture
def reread(tmp_path):
    def reread(image, name, **options):
        image.save(tmp_path / name, **options)
        return eg.Texture.load(tmp_path / name)

    return reread


def sample(name):
    return eg.Texture.load(ASSETS / "images" / name).pixels


@pytest.mark.parametrize(
    ("mode", "value", "name", "shown"),
    [
        ("1", 1, "a.png", (255, 255, 255)),
        ("L", 90, "a.png", (90, 90, 90)),
        ("LA", (90, 0), "a.png", (0, 0, 0)),
        ("P", (10, 200, 30), "a.gif", (10, 200, 30)),
        ("I;16", 257 * 90, "a.png", (90, 90, 90)),
        ("I;16B", 257 * 90 + 1, "a.tif", (90, 90, 90)),
        ("F", 0.2, "a.tif", (51, 51, 51)),
        ("CMYK", (255, 0, 55, 0), "a.jpg", (0, 255, 200)),
    ],
)
def test_an_image_of_any_mode_shows_its_colour(reread, app, mode, value, name, shown):
    app.world.spawn(eg.Mesh.quad(), unlit(), reread(Image.new(mode, (4, 4), value), name))
    face_on(app.view)
    assert_near(centre(app.window), shown, 2)


def test_wide_greys_keep_their_values(reread):
    for values in (np.uint16([[300, 65535]]), np.int32([[-5, 100_000]])):
        assert reread(Image.fromarray(values), "a.tif").pixels.tolist() == values.tolist()


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_photograph_is_turned_upright(reread, orientation, turns):
    pixels, exif = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), Image.Exif()
    exif[0x0112] = orientation
    texture = reread(Image.fromarray(pixels), "a.png", exif=exif)
    assert texture.pixels.tolist() == np.rot90(pixels, turns).tolist()


@pytest.mark.parametrize("size", [(16384, 8193), (10**6, 10**6)])
def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path, size):
    Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(eg.EcsglError, match=r"a\.png.*134,217,728 pixels"):
        eg.Texture.load(path)


def test_a_cut_image_and_postscript_are_refused_with_the_cause(reread, tmp_path):
    Image.linear_gradient("L").save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(eg.EcsglError, match=r"a\.png.*truncated"):
        eg.Texture.load(path)
    with pytest.raises(eg.EcsglError, match=r"a\.eps.*PostScript"):
        reread(Image.new("L", (1, 1)), "a.eps")


@pytest.mark.assets
def test_the_sample_images_read_as_their_makers_say():
    deep, keyed = sample("16bit.cropped.tif"), sample("i_trns.png")
    assert (deep.dtype, deep.min(), deep.max()) == (np.uint16, 291, 694)
    assert (keyed[..., 0].max(), np.unique(keyed[..., 1]).tolist()) == (255, [0, 65535])
    assert len(np.unique(sample("pil123p.png")[..., 3])) > 2
    assert abs(sample("hopper_orientation_6.jpg") - sample("hopper.jpg").astype(int)).mean() < 8
    assert_near(sample("pil_sample_cmyk.jpg")[0, 0], (255, 0, 0), 30)  # Magenta and yellow inks.


@pytest.mark.parametrize("name", ["a.jpg", "a.bmp"])
def test_a_format_without_alpha_lays_the_picture_on_white(make_app, tmp_path, name):
    app = make_app(background="transparent")
    face_on(app.view, 2)
    app.world.spawn(eg.Mesh.quad(), unlit(("blue", 0.2)))
    app.window.save(tmp_path / name)
    pixels = eg.Texture.load(tmp_path / name).pixels
    assert_near([pixels[0, 0], pixels[32, 32]], [(255, 255, 255), (204, 204, 255)], 3)
