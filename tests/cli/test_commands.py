import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from ecsgl.cli import demo_scene, main
from tests.formats.files import SQUARE, binary_stl, polygons
from tests.support import ASSETS, assert_near, run_python


@pytest.fixture
def ecsgl(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder of small models, for its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("part.stl").write_bytes(binary_stl())
    Path("cut.stl").write_bytes(binary_stl()[:-1])
    Path("cloud.ply").write_bytes(polygons(SQUARE, []))

    def run(line, *more):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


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


@pytest.mark.assets
def test_every_sample_ply_and_stl_is_measured_rightly_and_framed(ecsgl):
    samples = json.loads((ASSETS / "expected.json").read_text())
    samples = {name: facts for name, facts in samples.items() if name.startswith(("ply", "stl"))}
    assert len(samples) >= 8
    for name, expected in samples.items():
        facts, bounds = json.loads(ecsgl("info --json", ASSETS / name)[1]), expected.pop("bounds")
        assert_near(facts.pop("bounds"), bounds, 1e-4 * np.ptp(bounds, axis=0).max())
        assert facts == {"points": 0} | expected, name
        ecsgl("render -o a.png --size 100x100 --background transparent", ASSETS / name)
        covered = np.argwhere(picture("a.png")[..., 3])
        assert 85 <= np.ptp(covered, axis=0).max() <= 95, name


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
    assert "OpenGL    3.3" in output
    assert ("software  yes" in output) == ("llvmpipe" in output)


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
    app.step()
    app.step()
    assert len(app.world.query(eg.Transform)) > 3000
    assert app.stats.draw_calls == 4  # Pillars, dust, the sun, and planets with their moons.
    assert app.stats.builds["geometry"] == app.stats.builds["program"] == 0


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
