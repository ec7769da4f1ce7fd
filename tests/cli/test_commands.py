import json
import os
import re
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import ecsgl as eg
from ecsgl.cli import demo_scene
from ecsgl.components.mesh.geometry import triangles
from ecsgl.core import progress
from tests.formats.files import TRIANGLES, binary_stl
from tests.planar import enlarged, noise, tiled
from tests.support import ASSETS, assert_near, run_python


def picture(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_info_counts_and_measures(ecsgl):
    assert json.loads(ecsgl("info --json cloud.ply")[1]) == {
        "triangles": 0,
        "points": 4,
        "bounds": [[0, 0, 0], [1, 1, 0]],
        "animations": 0,
    }
    assert ecsgl("info part.stl")[1].splitlines() == [
        "triangles   2",
        "points      0",
        "bounds      (0, 0, -2.5) to (1, 1, 0)",
        "animations  0",
    ]


def test_render_takes_a_size_and_a_background(ecsgl):
    assert ecsgl("render part.stl -o new/a.png --size 90x60 --background #804020") == (0, "", "")
    pixels = picture("new/a.png")
    assert pixels.shape == (60, 90, 4)
    assert pixels[0, 0].tolist() == [128, 64, 32, 255]


def test_render_refines_a_picture_or_a_turntable(ecsgl):
    for name, options in [("png", ""), ("gif", "--turntable --frames 2")]:
        line = f"render part.stl --size 32x32 {options} -o"
        assert ecsgl(line, f"a.{name}")[0] == ecsgl(line, f"b.{name}", "--refine", 2)[0] == 0
        assert (picture(f"a.{name}") != picture(f"b.{name}")).any()


def test_a_tiled_map_is_measured_and_fills_the_picture(ecsgl):
    Image.fromarray(sheet := noise(8, 4)).save("sheet.png")
    Path("town.tmx").write_text("""<map width="3" height="1" tilewidth="4" tileheight="4">
<tileset firstgid="1" name="a" tilewidth="4" tileheight="4"><image source="sheet.png"/></tileset>
<layer name="b" width="3" height="1"><data encoding="csv">2,1,2</data></layer></map>""")
    assert json.loads(ecsgl("info --json town.tmx")[1])["bounds"] == [[-6, -2, -1], [6, 2, -1]]
    assert ecsgl("render town.tmx -o a.png --size 36x20") == (0, "", "")
    assert_near(picture("a.png")[4:16, :, :3], enlarged(tiled([[1, 0, 1]], sheet, (4, 4)), 3), 0)


def test_render_antialiases_edges(ecsgl):
    ecsgl("render part.stl -o a.png --size 64x64 --background transparent")
    assert_near(np.unique(picture("a.png")[..., 3]), (0, 64, 128, 191, 255))


def test_up_z_stands_a_model_as_its_twin_with_y_up_stands(ecsgl):
    Path("y.stl").write_bytes(binary_stl([[(0, 0, 0), (1, 0, 0), (0, 3, -1)]]))
    Path("z.stl").write_bytes(binary_stl([[(0, 0, 0), (1, 0, 0), (0, 1, 3)]]))
    for up in "yz":
        ecsgl(f"render {up}.stl -o {up}.png --size 48x48 --up {up}")
    assert picture("y.png")[..., 0].max() > 100
    assert_near(picture("z.png"), picture("y.png"))


def test_info_goes_through_several_files_past_a_bad_one(ecsgl):
    status, output, errors = ecsgl("info --json part.stl cut.stl slide.gltf")
    facts = [json.loads(line) for line in output.splitlines()]
    assert [(one["file"], one["animations"]) for one in facts] == [
        ("part.stl", 0),
        ("slide.gltf", 2),
    ]
    assert (status, errors.count("\n"), "cut.stl" in errors) == (1, 1, True)


def test_a_warning_is_one_line_and_no_failure(ecsgl):
    Path("a.obj").write_text("mtllib gone.mtl\nv 0 0 0\np 1")
    status, _, errors = ecsgl("info a.obj")
    assert (status, errors.count("\n")) == (0, 1)
    assert re.match(r"ecsgl info: warning: a\.obj.*gone\.mtl", errors)


@pytest.mark.parametrize("terminal", [True, False])
def test_long_work_shows_a_bar_on_a_terminal_only(ecsgl, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "PATIENCE", 0)
    assert ("0/2" in ecsgl("info part.stl cloud.ply")[2]) == terminal


def test_a_batch_gives_every_good_file_a_picture_of_its_own(ecsgl):
    for name in ("a/Tile.stl", "b/tile.stl"):
        Path(name).parent.mkdir()
        Path(name).write_bytes(binary_stl())
    Path("part.ply").write_bytes(Path("cloud.ply").read_bytes())
    line = "render cut.stl a/Tile.stl b/tile.stl part.stl part.ply cloud.ply cloud.ply -o out"
    status, _, errors = ecsgl(f"{line} --size 24x24")
    assert (status, errors.count("\n")) == (1, 1)
    names = {path.stem for path in Path("out").iterdir()}
    assert names == {"a-Tile.stl", "b-tile.stl", "part.stl", "part.ply", "cloud"}
    ecsgl("render part.stl -o . --size 24x24")  # Here, part.png might be its texture.
    assert_near(picture("out/part.stl.png"), picture("part.stl.png"), 0)


def test_depth_and_mask_agree_with_the_picture_and_the_models_size(ecsgl):
    Path("big.stl").write_bytes(binary_stl(np.multiply(TRIANGLES, 10).tolist()))
    ecsgl("render part.stl big.stl -o o --depth o --mask o --size 48x48 --background transparent")
    depth, mask, alpha = (
        np.load("o/part.depth.npy"),
        picture("o/part.mask.png"),
        picture("o/part.png")[..., 3],
    )
    seen = np.isfinite(depth)
    assert_near(mask, 255 * seen, 0)
    assert seen[alpha == 255].all()
    assert seen[alpha == 0].sum() <= 2  # The tip of a corner may slip between the samples.
    assert_near(np.load("o/big.depth.npy")[seen] / depth[seen], 10, 1e-3)
    for name in ("d.tif", "d.png"):
        ecsgl(f"render part.stl -o a.png --size 48x48 --depth {name}")
    assert np.array_equal(picture("d.tif"), depth)
    assert picture("d.png").flat[depth.argmin()] == 255


def test_render_shows_a_clip_at_a_time_from_one_camera(ecsgl):
    def middle(more):
        assert ecsgl(f"render slide.gltf -o a.png --mask m.png --size 64x64 {more}")[0] == 0
        return np.argwhere(picture("m.png")).mean(axis=0)

    start, half, end = (middle(f"--time {time}") for time in (0, 0.5, 1))
    assert start[1] + 8 < half[1] < end[1] - 8
    assert middle("--clip up --time 1")[0] < middle("--clip 1 --time 0")[0] - 20


def test_a_turntable_goes_round_once_with_the_model_always_in_the_picture(ecsgl):
    cube = eg.Mesh.cube()
    box = cube.positions[triangles(np.asarray(cube.faces))]
    Path("bar.stl").write_bytes(binary_stl(box * (4, 1, 1)))
    line = "render bar.stl --turntable --frames 8 --fps 10 --size 96x64 --background black -o"
    assert ecsgl(line, "bar.gif") == (0, "", "")
    with Image.open("bar.gif") as gif:
        assert gif.info["duration"] == 100
        seen = np.array(
            [np.asarray(frame.convert("L")) > 0 for frame in ImageSequence.Iterator(gif)]
        )
    assert len(seen) == 8
    assert not seen[:, [0, -1]].any()
    assert not seen[:, :, [0, -1]].any()
    assert seen.any(axis=(0, 1)).mean() > 0.7
    # A bar looks the same after half a turn, and not after a quarter.
    assert (seen[:4] != seen[4:]).sum() <= 8 < 200 < (seen[0] != seen[2]).sum()


def test_turntables_of_several_files_are_mp4s_in_a_folder(ecsgl):
    line = "render part.stl slide.gltf --turntable --frames 3 --size 32x32 -o films/"
    assert ecsgl(line) == (0, "", "")
    for name in ("part", "slide"):
        with av.open(f"films/{name}.mp4") as video:
            assert_near([frame.time for frame in video.decode(video=0)], [0, 1 / 30, 2 / 30], 1e-6)


def test_metal_is_lit_by_a_studio_on_the_background_that_was_asked_for(ecsgl):
    Path("a.mtl").write_text("newmtl steel\nKd 1 1 1\nPm 1\nPr 0")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl steel\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    for background, corner in (("white", 255), ("#333", 51)):
        ecsgl(f"render a.obj -o a.png --mask m.png --size 32x32 --background {background}")
        assert_near(picture("a.png")[0, -1, :3], corner)
    assert np.median(picture("a.png")[picture("m.png") > 0, :3]) > 70


def test_a_dark_panel_is_shown_from_its_front_on_a_pale_background(ecsgl):
    Path("a.obj").write_text(
        "v 0 0 0 0 0 0\nv 0 0 1 0 0 0\nv 0 1 1 0 0 0\nv 0 1 0 0 0 0\nf 1 2 3 4"
    )
    ecsgl("render a.obj -o a.png --size 32x32")
    assert picture("a.png")[0, 0].min() > 200
    assert (picture("a.png")[..., 0] == 0).mean() > 0.6


def test_a_model_far_from_the_origin_looks_like_its_twin_at_the_origin(ecsgl):
    for name, x in (("near", 0), ("far", 4_000_000)):
        Path(f"{name}.obj").write_text(f"v {x}.01 0 0\nv {x}.11 0 0\nv {x}.05 .1 .03\nf 1 2 3")
    ecsgl("render near.obj far.obj -o out --size 32x32")
    assert abs(picture("out/far.png") - picture("out/near.png").astype(int)).mean() < 0.5


@pytest.mark.assets
def test_info_is_right_for_every_sample(ecsgl):
    samples = json.loads((ASSETS / "expected.json").read_text())
    status, output, _ = ecsgl("info --json", *(ASSETS / name for name in samples))
    assert status == 0
    for (name, expected), line in zip(samples.items(), output.splitlines(), strict=True):
        facts = json.loads(line)
        if bounds := expected.pop("bounds", None):
            assert_near(facts["bounds"], bounds, 1e-4 * np.ptp(bounds, axis=0).max())
        assert {key: facts[key] for key in expected} == expected, name


@pytest.mark.assets
def test_samples_of_every_kind_fill_their_pictures(ecsgl):
    patterns = ("obj/[cs]*/*.obj", "ply/[bp]*", "stl/*", "brain/pial*", "brain/example*")
    files = [file for pattern in patterns for file in ASSETS.glob(pattern)]
    assert ecsgl("render -o out --size 100x100 --background transparent", *files)[0] == 0
    pictures = list(Path("out").iterdir())
    assert len(pictures) == len(files) >= 10
    for path in pictures:
        assert 80 <= np.ptp(np.argwhere(picture(path)[..., 3]), axis=0).max() <= 95, path


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("", 2, "required: command"),
        ("paint", 2, "invalid choice"),
        ("render part.stl", 2, "required: -o"),
        ("render part.stl -o a.png --size 0x5", 2, "such as 800x600"),
        ("render part.stl -o a.png --background blu", 2, "'blue'"),
        ("demo --frames -1", 2, "from 1 up"),
        ("render part.stl -o a.png --size 99999x9", 1, "allows at most"),
        ("render part.stl -o part.stl --size 8x8", 1, "image format"),
        ("render part.stl -o part.stl/a.png --size 8x8", 1, "cannot be written"),
        ("render cut.stl -o a.png", 1, "cut short"),
        ("render part.stl cloud.ply -o a.png", 1, "must be a folder"),
        ("render part.stl -o a.png --depth a.txt", 1, "image format"),
        ("render part.stl -o a.png --mask a.png", 1, "written twice"),
        ("render slide.gltf -o a.png --clip down", 1, "0 'right', 1 'up'"),
        ("render slide.gltf -o a.png --time nan", 2, "such as 1.5"),
        ("render part.stl -o a.mp4", 1, "--turntable"),
        ("render slide.gltf -o a.gif --clip 0", 1, "--turntable"),
        ("render part.stl -o a.png --fps 5", 1, "--turntable"),
        ("render part.stl -o a.png --turntable", 1, ".mp4 or .gif"),
        ("render part.stl -o a.gif --turntable --fps 60 --size 8x8", 1, "at most 50"),
        ("render part.stl -o a.gif --turntable --mask m.png", 1, "--mask"),
        ("render cut.stl -o a.gif --turntable", 1, "cut short"),
        ("info gone.ply", 1, "gone.ply: there is no such file"),
        ("view part.stl", 1, "ecsgl render"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(ecsgl, tmp_path, line, status, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, output, errors = ecsgl(line)
    assert (code, output, errors.count("\n")) == (status, "", 1)
    assert cause in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_doctor_reports_each_way_with_its_version(ecsgl):
    status, output, _ = ecsgl("doctor")
    assert status == 0
    assert "glfw window: not available\n  there is no display" in output
    assert "EGL device 0: works" in output
    assert f"OpenGL    {os.environ['MESA_GL_VERSION_OVERRIDE']}" in output
    assert ("software  yes" in output) == ("llvmpipe" in output)
    assert "grey      right\n  edge      right\n  id        right\n  NaN       right" in output


@pytest.mark.parametrize(
    ("name", "broken", "wrong"),
    [
        ("ecsgl.gpu.state._ON", {}, "grey, edge"),  # Neither sRGB nor multisampling.
        ("ecsgl.gpu.device.Device.nearest_samples", lambda *_: 1, "edge"),
        ("ecsgl.gpu.target._NO_ENTITY", bytes([255] * 16), "id"),
        ("numpy.nan", 0.0, "NaN"),
        ("ecsgl.gpu.presenter.Presenter.copy", lambda self, _: self.show_black(), "window"),
    ],
)
def test_doctor_names_what_a_way_draws_wrongly(ecsgl, display, monkeypatch, name, broken, wrong):
    monkeypatch.setattr(name, broken)
    status, output, errors = ecsgl("doctor")
    assert (status, "glfw window: draws wrongly" in output) == (1, True)
    assert f"glfw window ({wrong}" in errors


def test_with_no_display_demo_writes_a_picture_and_says_where(ecsgl, tmp_path):
    status, output, _ = ecsgl("demo --size 160x100")
    assert status == 0
    assert str(tmp_path / "ecsgl-demo.png") in output
    ecsgl("demo --size 160x100 --frames 30 -o later.png")
    first, later = picture("ecsgl-demo.png")[..., :3], picture("later.png")[..., :3]
    assert (first.max(axis=2) > 100).mean() > 0.15
    assert (first != later).any(axis=2).mean() > 0.3


def test_the_demo_moves_thousands_of_entities_in_a_few_draw_calls(app):
    demo_scene.build(app)
    app.step(0.2)  # The fire's first particles.
    app.step()
    assert len(app.world.query(eg.Transform)) > 3000
    assert app.stats.draw_calls <= 12  # Mostly one for each kind of material.
    assert app.stats.builds["geometry"] == app.stats.builds["program"] == 0


def test_the_demos_menu_switches_on_what_a_cpu_starts_without(make_app):
    demo_scene.build(app := make_app(size=(480, 300)))
    [(_, (sky,))] = app.world.query(eg.Sky)
    assert (sky.shadows, list(app.view.effects)) == (False, [])
    for _, (toggle,) in list(app.world.query(eg.Toggle)):
        toggle.focused = True
        app.step(render=False)
        app.input.press("enter")
        app.step(render=False)
        app.input.release("enter")
    assert (sky.shadows, len(app.view.effects), app.clock.paused) == (True, 2, True)


@pytest.mark.parametrize("line", ["view part.stl", "demo"])
def test_with_a_display_a_window_opens_and_no_file_is_written(ecsgl, display, monkeypatch, line):
    run, shown = eg.App.run, []

    def watched(app, frames):
        run(app, frames)
        shown.append((app.headless, app.window.size, app.window.read("entity").any()))

    monkeypatch.setattr(eg.App, "run", watched)
    assert ecsgl(f"{line} --frames 2 --size 120x80")[0] == 0
    assert shown == [(False, (120, 80), True)]
    assert not list(Path().glob("*.png"))


def test_python_m_ecsgl_passes_the_status_on():
    result = run_python("-m", "ecsgl", "info", "gone.ply")
    assert result.returncode == 1
    assert result.stderr == "ecsgl info: gone.ply: there is no such file.\n"
