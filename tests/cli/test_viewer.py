from argparse import ArgumentParser
from pathlib import Path

import nibabel
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.cli import view
from ecsgl.cli.report import Report
from ecsgl.cli.viewer import KEYS, LOOK_EVERY, Viewer
from tests.support import assert_near, centre

TILE = "mtllib a.mtl\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"


@pytest.fixture
def start(ecsgl, app):
    """The viewer of a command line, in a headless app."""
    Path("a.obj").write_text(TILE)
    Path("a.mtl").write_text("newmtl paint\nKd 1 0 0")

    def start(line):
        view.configure(parser := ArgumentParser())
        arguments = parser.parse_args(line.split())
        viewer = Viewer(app, arguments, Report("view"))
        viewer.open(arguments.files)
        app.step(0)
        return viewer

    return start


def tap(app, key):
    app.input.press(key)
    app.input.release(key)
    app.step(0)


def wait(app):
    for _ in range(4):
        app.step(LOOK_EVERY)


def covered(app):
    return (app.window.read("entity") > 0).sum()


def test_help_lists_every_key(ecsgl):
    starts = [line.split()[0] for line in ecsgl("view --help")[1].splitlines() if line]
    assert set(KEYS) <= set(starts)


def test_i_opens_and_closes_the_inspector(start, app):
    start("a.obj")
    for shown in (True, False):
        tap(app, "i")
        assert app.inspector is shown


def test_w_turns_wireframe_on_and_off_and_escape_closes(start, app):
    start("a.obj")
    whole = covered(app)
    tap(app, "w")
    assert 0 < covered(app) < whole / 3
    tap(app, "w")
    assert covered(app) == whole
    tap(app, "escape")
    assert app.closed


def test_a_drag_orbits_and_f_frames_again(start, app):
    start("slide.gltf")
    before = app.view.transform.position
    app.input.move(30, 30)
    app.input.press("mouse_left")
    app.input.move(50, 30)
    app.step()
    assert (app.view.transform.position - before).length > 0.1
    tap(app, "f")
    assert_near(app.view.transform.position, before, 1e-4)


def test_keys_and_options_choose_and_pause_clips(start, app):
    animator = start("slide.gltf --clip up --paused").stage.animator
    app.step(0.2)
    assert (app.window.title, animator.time) == ("slide.gltf - up (paused)", 0)
    tap(app, "c")
    tap(app, "space")
    app.step(0.2)
    assert (app.window.title, animator.time) == ("slide.gltf - right", pytest.approx(0.2))
    tap(app, "left")
    app.step(0.2)
    assert animator.time == pytest.approx(0.2 - 1 / 30)


def test_dropped_files_take_the_models_place_unless_they_are_bad(start, app, capsys):
    start("a.obj")
    app.input.drop("cut.stl")
    wait(app)
    assert (app.window.title, centre(app.window)[1:]) == ("a.obj", (0, 0))
    assert capsys.readouterr().err.count("\n") == 1
    app.input.drop("part.stl", "cut.stl", "cloud.ply")
    wait(app)
    assert app.window.title == "part.stl"
    tap(app, "n")
    assert (app.window.title, len(app.world.query(eg.Mesh))) == ("cloud.ply", 1)
    tap(app, "p")
    assert app.window.title == "part.stl"


def test_a_save_is_shown_from_the_same_camera_and_a_broken_one_is_told_once(start, app, capsys):
    start("a.obj")
    whole, eye = covered(app), app.view.transform.position
    Path("a.mtl").write_text("newmtl paint\nKd 0 1.0 0")
    wait(app)
    assert centre(app.window)[::2] == (0, 0)
    Path("a.obj").write_text(TILE + "f 1 2")
    wait(app)
    assert (covered(app), capsys.readouterr().err.count("cut short")) == (whole, 1)
    Path("a.obj").write_text(TILE.replace(" 4\n", "\n"))
    wait(app)
    assert 0.4 < covered(app) / whole < 0.6
    assert app.view.transform.position == eye
    wait(app)
    assert app.stats.draw_calls == app.stats.uploaded_bytes == 0


def test_a_volume_steps_through_time_and_opens_into_slices(start, app):
    voxels = np.zeros((12, 12, 12, 2), np.float32)
    voxels[3:9, 3:9, 3:9] = 100, 50
    nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), "a.nii")
    start("a.nii")
    tap(app, "s")
    assert_near(centre(app.window), 255)
    tap(app, "right")
    assert_near(centre(app.window), 128)
    tap(app, "s")
    assert len(app.world.query(eg.Volume)) == 1
