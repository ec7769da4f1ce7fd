"""Videos, decoded again: their frames, colours and timing, and what an interruption leaves."""

import io
import os
import signal
import sys

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import ecsgl as eg
from ecsgl.core import progress
from tests.refusal import refused
from tests.support import assert_near, face_on, run_python, unlit

both = pytest.mark.parametrize("name", ["film.mp4", "film.gif"])


def decoded(path):
    if path.suffix == ".gif":
        with Image.open(path) as gif:
            return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def add_marker(app):
    """A white bar that is 4 pixels further right after each tick."""
    face_on(app.view, height=64)
    app.world.spawn(bar := eg.Transform((-32, 0), scale=(4, 64)), eg.Mesh.quad(), unlit())

    @app.system(fixed=True)
    def move(world, dt):
        bar.x += 4


def ticks_shown(path):
    return [(np.flatnonzero(frame[32, :, 1] > 128).mean() + 0.5) / 4 for frame in decoded(path)]


@both
@pytest.mark.parametrize("headless", [True, False])
def test_frame_n_shows_tick_n(make_app, tmp_path, request, name, headless):
    if not headless:
        request.getfixturevalue("display")
    add_marker(app := make_app(fixed_rate=25, headless=headless))
    with app.record(tmp_path / name) as recording:
        app.run(frames=8)
    app.step()
    assert (recording.frames, recording.closed) == (8, True)
    assert ticks_shown(tmp_path / name) == [1, 2, 3, 4, 5, 6, 7, 8]


@both
def test_only_steps_that_draw_are_frames_and_still_ones_count(app, tmp_path, name):
    recording = app.record(tmp_path / "new" / name, frames=4)
    for render in [True, False] * 3:
        app.step(render=render)
        app.window.read()
    assert (recording.frames, app.stats.draw_calls) == (3, 0)
    app.run(frames=5)
    assert recording.closed
    assert len(decoded(recording.path)) == 4
    with refused(RuntimeError, "closed"):
        recording.capture()


@pytest.mark.parametrize("rgb", [(255, 0, 0), (0, 255, 0), (20, 60, 200), (0, 0, 0), (255,) * 3])
def test_an_mp4_holds_bt709_in_limited_range_and_says_so(make_app, tmp_path, rgb):
    app = make_app(size=(33, 17), background=np.uint8(rgb))
    with app.record(tmp_path / "a.mp4"):
        app.step()
    with av.open(tmp_path / "a.mp4") as video:
        (frame,) = video.decode(video=0)
    assert (frame.width, frame.height, frame.format.name) == (34, 18, "yuv420p")
    assert (frame.colorspace, frame.color_range) == (1, 1)
    red, _, blue = color = np.divide(rgb, 255)
    luma = color @ (0.2126, 0.7152, 0.0722)
    expected = (
        16 + 219 * luma,
        128 + 224 * (blue - luma) / 1.8556,
        128 + 224 * (red - luma) / 1.5748,
    )
    for plane, level in zip(frame.planes, expected, strict=True):
        assert_near(np.frombuffer(plane, np.uint8)[: plane.width], level, 1.5)


@pytest.mark.parametrize("fps", [24, 30000 / 1001, 60, 0.5])
def test_an_mp4_shows_each_frame_on_time(app, tmp_path, fps):
    with app.record(tmp_path / "a.mp4", fps=fps):
        app.run(frames=20)
    with av.open(tmp_path / "a.mp4") as video:
        assert_near([frame.time for frame in video.decode(video=0)], np.arange(20) / fps, 1e-6)
    assert app.time == pytest.approx(20 / fps)


@pytest.mark.parametrize(("fps", "rate"), [(30, 30), (24, 24), (None, 50)])
def test_a_gif_loops_and_its_delays_never_drift(app, tmp_path, fps, rate):
    with app.record(tmp_path / "a.gif", fps=fps):
        app.run(frames=30)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.info["loop"] == 0
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert_near(np.cumsum(delays), 1000 * np.arange(1, 31) / rate, 5.001)
    assert min(delays) >= 20


def test_a_gif_follows_new_colours_and_motion_leaves_no_trail(make_app, tmp_path):
    app, seen = make_app(size=(481, 301), background="#181b22", samples=4), []
    for x, color in enumerate(["gold", "teal", "navy", "#222", "orchid"]):
        app.world.spawn(eg.Transform((x, 0)), eg.Mesh.torus(), paint := eg.Material(color))

    @app.system
    def tumble(world, dt):
        with world.query(eg.Transform) as (t,):
            t.rotate((1, 0, 0), 17)

    with app.record(tmp_path / "a.gif"):
        for paint.color in ["red", "lime", "blue"]:
            app.step()
            seen.append(app.window.read()[..., :3])
    errors = np.abs(np.array(decoded(tmp_path / "a.gif"), int) - seen)
    assert errors.max() <= 8
    assert not errors[(np.array(seen) == (0x18, 0x1B, 0x22)).all(axis=-1)].any()


@both
def test_a_resized_window_is_fitted_and_a_clear_one_lies_on_black(make_app, tmp_path, name):
    app = make_app(background=(1, 1, 1, 0.5))
    with app.record(tmp_path / name):
        app.step()
        app.window.size = (128, 64)
        app.step()
    first, second = decoded(tmp_path / name)
    assert_near(first, 128, 3)
    assert_near(second[[4, 32, 60], 32, 0], (0, 128, 0), 3)


@both
def test_an_interrupt_or_a_closed_app_finishes_the_file(make_app, tmp_path, name):
    add_marker(app := make_app(fixed_rate=50))
    other = app.record(tmp_path / f"other-{name}")

    @app.system
    def interrupt(world, dt):
        if other.frames == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), app.record(tmp_path / name):
        app.run()
    app.close()
    assert ticks_shown(tmp_path / name) == ticks_shown(other.path) == [1, 2, 3]


ABANDON = """
import os, sys, ecsgl
app = ecsgl.App(size=(32, 32), headless=True)
app.record("a.mp4", fps=20), app.record("a.gif", fps=20)
app.run(frames=43)
if sys.argv[1] == "kill":
    os.kill(os.getpid(), 9)
"""


@pytest.mark.parametrize(
    ("end", "status", "least"), [("kill", -signal.SIGKILL, 42), ("exit", 0, 43)]
)
def test_a_program_that_never_closes_it_leaves_a_playable_file(tmp_path, end, status, least):
    result = run_python("-c", ABANDON, end, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (status, "")
    assert len(decoded(tmp_path / "a.mp4")) >= least
    assert len(decoded(tmp_path / "a.gif")) == 43


def test_a_recording_of_no_frames_changes_no_file(app, tmp_path):
    (old := tmp_path / "old.mp4").write_bytes(b"precious" * 10_000)
    with app.record(old), app.record(tmp_path / "new.gif"):
        pass
    assert [(path, path.stat().st_size) for path in tmp_path.iterdir()] == [(old, 80_000)]
    with app.record(old):
        app.step()
    assert b"precious" not in old.read_bytes()


def test_a_terminal_gets_a_progress_bar(app, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(sys, "stderr", terminal := io.StringIO())
    terminal.isatty = lambda: True
    with app.record(tmp_path / "a.gif", frames=7):
        app.step()
    assert "a.gif" in terminal.getvalue()
    assert "/7" in terminal.getvalue()


def test_bad_requests_are_refused_before_any_step(app, make_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.gif").mkdir()
    with refused(ValueError, r"\.mp4 or \.gif"):
        app.record("a.avi")
    with refused(ValueError, "fps=50"):
        app.record("a.gif", fps=60)
    with refused(ValueError, "fps"):
        app.record("a.mp4", fps=0)
    with refused(OSError, "folder.gif cannot be written"):
        app.record("folder.gif")
    with refused(RuntimeError, "another app's"):
        app.record("a.mp4", window=make_app().window)
    with app.record("a.gif"), refused(RuntimeError, "already"):
        app.record(tmp_path / "a.gif")
    monkeypatch.setitem(sys.modules, "av", None)
    with refused(ImportError, r"\[video\]"):
        app.record("a.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["folder.gif"]


FULL_DISK = """
import resource, numpy as np, ecsgl as eg
app, rng = eg.App(size=(64, 64), headless=True, samples=1), np.random.default_rng(0)
app.world.spawn(eg.Sprite(noise := eg.Texture(rng.random((64, 64, 3)))))
app.step()
for room, stem in ((20_000, "new"), (20_000, "old"), (20, "new-tiny"), (20, "old-tiny")):
    for suffix in (".mp4", ".gif"):
        recording = app.record(stem + suffix)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        for _ in range(30):
            noise.pixels = rng.random((64, 64, 3))
            try:
                app.step()
            except eg.EcsglError as error:
                print(recording.closed, recording.frames, error)
"""


def older(folder, *stems):
    paths = [folder / (stem + suffix) for stem in stems for suffix in (".mp4", ".gif")]
    for path in paths:
        path.write_bytes(b"precious")
    return paths


def stems(folder):
    return sorted(path.stem for path in folder.iterdir())


def test_a_full_disk_raises_once_and_leaves_the_old_file_and_what_plays(tmp_path):
    old = older(tmp_path, "old", "old-tiny")
    done = run_python("-c", FULL_DISK, cwd=tmp_path)
    lines = done.stdout.splitlines()
    assert (len(lines), done.stderr) == (8, "")
    assert {path.read_bytes() for path in old} == {b"precious"}
    assert stems(tmp_path) == sorted(["new", "old", "old.unfinished", "old-tiny"] * 2)
    for line in lines[:4]:
        closed, frames, name, cause = line.split(" ", 3)
        assert (closed, cause[:34]) == ("True", "cannot be written: File too large.")
        film = tmp_path / name.replace("old", "old.unfinished")
        assert (str(film) in cause) == name.startswith("old")
        assert len(decoded(film)) == int(frames) - name.endswith("mp4") > 1
    assert (tmp_path / "new.gif").read_bytes().endswith(b"\0;")


@both
@pytest.mark.parametrize("block", ["recording", "app"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_keeps_the_old_file_and_the_new(make_app, tmp_path, name, block, error):
    (path := tmp_path / name).write_bytes(b"precious")
    add_marker(app := make_app(fixed_rate=50))
    recording = app.record(path)
    app.run(frames=3)
    with pytest.raises(error) as caught, {"recording": recording, "app": app}[block]:
        raise error
    assert path.read_bytes() == b"precious"
    assert ticks_shown(film := path.with_stem("film.unfinished")) == [1, 2, 3]
    assert str(film) in caught.value.__notes__[0]


def test_a_clean_exit_or_a_close_in_a_handler_replaces_the_old_file(app, tmp_path):
    first, second = map(app.record, old := older(tmp_path, "a"))
    app.step()
    assert {path.read_bytes() for path in old} == {b"precious"}
    try:
        with first:
            sys.exit()
    except SystemExit:
        second.close()
    assert ([len(decoded(path)) for path in old], stems(tmp_path)) == ([1, 1], ["a", "a"])


@pytest.mark.parametrize(("end", "frames"), [("os.kill(os.getpid(), 9)", 2), ("1 / 0", 3)])
def test_a_killed_or_crashed_run_harms_no_older_film(tmp_path, end, frames):
    old = older(tmp_path, "a", "a.unfinished")
    program = ABANDON.replace("43", "3").partition("if sys")[0] + "app.record('none.gif')\n" + end
    assert run_python("-c", program, cwd=tmp_path).returncode in (-signal.SIGKILL, 1)
    assert {path.read_bytes() for path in old} == {b"precious"}
    assert len(decoded(tmp_path / "a.unfinished-2.mp4")) == frames
    assert len(decoded(tmp_path / "a.unfinished-2.gif")) == 3
    assert len(stems(tmp_path)) == 6


def write(app, path):
    if path.suffix == ".png":
        return app.window.save(path)
    with app.record(path):
        return app.step()


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".png"])
def test_a_replaced_file_keeps_its_links_and_permissions(app, tmp_path, monkeypatch, suffix):
    (real := tmp_path / "real").write_bytes(b"precious")
    real.chmod(0o640)
    (link := tmp_path / f"link{suffix}").symlink_to(real)
    with monkeypatch.context() as patch, refused(OSError, "Permission denied"):
        patch.setattr(os, "access", lambda *_: False)  # For root, no file is read-only.
        write(app, link)
    assert real.read_bytes() == b"precious"
    write(app, link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert b"precious" not in real.read_bytes()
    write(app, new := tmp_path / f"new{suffix}")
    (plain := tmp_path / "plain").touch()
    assert new.stat().st_mode == plain.stat().st_mode
    assert stems(tmp_path) == ["link", "new", "plain", "real"]


def test_a_pipe_is_written_to_and_never_replaced(app, tmp_path):
    os.mkfifo(pipe := tmp_path / "a.png")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        app.window.save(pipe)
        assert Image.open(io.BytesIO(reader.read())).size == app.window.size
    assert pipe.is_fifo()


def test_a_film_that_is_made_while_an_error_is_handled_replaces_the_older_one(make_app, tmp_path):
    (path := tmp_path / "film.gif").write_bytes(b"older")
    try:
        raise KeyError
    except KeyError:
        with make_app() as app:
            app.record(path)
            app.step()
    assert len(decoded(path)) == 1
