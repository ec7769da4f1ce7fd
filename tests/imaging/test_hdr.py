"""Radiance: read from a window, saved, and loaded from .hdr and .exr files."""

import numpy as np
import OpenEXR
import pytest

import ecsgl as eg
from tests.support import decode, face_on

RGBE = bytes([128, 64, 32, 131]) * 4 + bytes([32, 64, 128, 128]) * 4
ROWS = np.array([[(4, 2, 1)] * 4, [(0.125, 0.25, 0.5)] * 4])


def radiance_file(path, signature=b"RADIANCE", size=b"-Y 2 +X 4", data=RGBE):
    path.write_bytes(b"#?%b\nFORMAT=32-bit_rle_rgbe\n\n%b\n%b" % (signature, size, data))
    return path


def bright_wall(app, *views):
    for view in views:
        face_on(view)
    app.world.spawn(eg.Transform((0, 1, 0)), eg.Mesh.quad(2), eg.Material((1, 0.5, 0)))
    app.world.spawn(light := eg.AmbientLight("white", 20))
    return light


def test_radiance_is_the_scenes_light_before_effects_and_the_hud():
    with eg.App(size=(8, 8), headless=True, background=(0, 0, 0.5)) as app:
        light = bright_wall(app, app.view)
        app.view.effects = [eg.Bloom(), eg.ToneMap()]
        app.world.spawn(eg.Rectangle((99, 99)), eg.Hud())
        for light.intensity in (20, 300):
            got = app.window.read("radiance")
            assert (got.shape, got.dtype) == ((8, 8, 3), np.float32)
            assert np.allclose(got[:4], light.intensity * decode((1, 0.5, 0)), rtol=2e-3)
            assert np.allclose(got[4:], decode((0, 0, 0.5)), rtol=2e-3)
        app.step()
        app.step()
        app.window.read("radiance")
        assert app.stats.draw_calls == 0


def test_sensors_read_radiance_together(app):
    sensors = app.add_sensors(8, (4, 4))
    bright_wall(app, *sensors.views)
    app.world.spawn(eg.DirectionalLight((0, 0, 1), shadows=True))  # From behind.
    assert np.allclose(sensors.read("radiance")[:, :2], 20 * decode((1, 0.5, 0)), rtol=2e-3)


@pytest.mark.parametrize(("suffix", "slack"), [("exr", 0), ("HDR", 20 / 128)])
def test_saved_radiance_loads_again(app, tmp_path, suffix, slack):
    bright_wall(app, app.view)
    app.window.save(path := tmp_path / f"a.{suffix}")
    assert abs(eg.Texture.load(path).pixels - app.window.read("radiance")).max() <= slack


@pytest.mark.parametrize("signature", [b"RADIANCE", b"RGBE"])
def test_an_environment_takes_the_path_of_a_radiance_file(tmp_path, signature):
    path = radiance_file(tmp_path / "a.hdr", signature)
    for given in (path, str(path)):
        assert np.allclose(eg.Environment(given).image.pixels, ROWS, atol=0.02)


@pytest.mark.parametrize("names", ["RGBA", "Y", "Z"])
def test_exr_channels_come_in_order_and_finite(tmp_path, names):
    planes = {name: np.array([[at, np.inf, np.nan]], np.float16) for at, name in enumerate(names)}
    OpenEXR.File({}, planes).write(str(tmp_path / "a.exr"))
    rows = eg.Texture.load(tmp_path / "a.exr").pixels[0].T.tolist()
    assert rows == [[at, 65504, 0] for at in range(len(names))]


def test_bad_files_are_named_with_their_fault(tmp_path):
    OpenEXR.File({}, {"RGB": ROWS.astype(np.float32)}).write(str(cut := tmp_path / "cut.exr"))
    cut.write_bytes(cut.read_bytes()[:-9])
    for path, cause in [
        (cut, "cut short"),
        (radiance_file(tmp_path / "a.exr"), "no OpenEXR"),
        (radiance_file(tmp_path / "b.hdr", size=b"+X 4 -Y 2"), "top left"),
        (radiance_file(tmp_path / "c.hdr", size=b"-Y 99999 +X 99999"), "Scale it down"),
        (radiance_file(tmp_path / "d.hdr", size=b"-Y 999 +X 999"), "too short"),
        (tmp_path / "e.hdr", "no such file"),
    ]:
        with pytest.raises(eg.EcsglError, match=f"{path.name}.*{cause}"):
            eg.Environment(path)


def test_a_radiance_file_says_that_its_pixels_are_square(app, tmp_path):
    app.window.save(tmp_path / "a.hdr")
    assert b"\nPIXASPECT=1.0" in (tmp_path / "a.hdr").read_bytes()
