"""What is free in software and stalls a GPU, held by counting calls to the real driver."""

from collections import Counter

import esper
import moderngl
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.raw import Raw
from tests.gpu.faults import Faults
from tests.support import (
    assert_near,
    centre,
    decode,
    device_of,
    face_on,
    levels,
    run_python,
    unchecked,
    unlit,
)
from tests.windows.test_recording import add_marker, decoded, ticks_shown


@pytest.fixture
def calls(monkeypatch):
    """Counts calls by name. Each still reaches the driver."""
    counts = Counter()

    def counted(real, name):
        def call(*arguments, **options):
            counts[name(*arguments)] += 1
            return real(*arguments, **options)

        return call

    def read(_, into, *rest):
        return "ReadPixels to a buffer" if isinstance(into, moderngl.Buffer) else "ReadPixels"

    for kind, method, name in [
        (Raw, "__call__", lambda _, name, *rest: name),
        (moderngl.Context, "finish", lambda _: "Finish"),
        (moderngl.Buffer, "write", lambda *_: "BufferSubData"),
        (moderngl.Buffer, "read", lambda *_: "MapBuffer"),
        (moderngl.Framebuffer, "read_into", read),
    ]:
        monkeypatch.setattr(kind, method, counted(getattr(kind, method), name))
    error = counted(moderngl.Context.error.fget, lambda _: "GetError")
    monkeypatch.setattr(moderngl.Context, "error", property(error))
    return counts


def test_windows_are_shown_behind_fences_that_are_all_freed(make_app, display, calls):
    app = unchecked(make_app(headless=False))
    other = app.add_window()
    app.world.spawn(eg.Mesh.quad(), paint := unlit())
    for paint.color, rgb in [("red", (255, 0, 0)), ("blue", (0, 0, 255))] * 2:
        calls.clear()
        app.step()
        assert [calls[name] for name in ("Finish", "ClientWaitSync")] == [0, 0]
        assert [calls[name] for name in ("FenceSync", "WaitSync", "DeleteSync")] == [4] * 3
        assert tuple(other.surface.read_back(other.drawn())[32, 32, :3]) == rgb


def test_a_frame_asks_for_errors_twice_however_much_it_uploads(app, calls):
    unchecked(app).step()
    for number in range(50):
        texture = eg.Texture(np.full((2, 2), number, np.uint8))
        app.world.spawn(eg.Mesh.quad(1 + number), texture, unlit())
    calls.clear()
    app.step()
    assert app.stats.builds.total() > 100
    assert calls["GetError"] <= 2


def test_a_failed_upload_is_noticed_even_if_another_error_ends_the_frame(app, monkeypatch):
    faults = Faults(monkeypatch)
    app.world.spawn(eg.Mesh.quad(), texture := eg.Texture(np.zeros((600, 600), np.uint8)), unlit())
    face_on(unchecked(app).view)
    app.step()
    texture.pixels = np.full((600, 600, 3), 255, np.uint8)  # Its batch is built again first.
    huge = eg.Texture(np.zeros((1, device_of(app).max_size + 1), np.uint8))
    entity = esper.create_entity(eg.Mesh.cube(), huge, unlit())
    faults.arm([0])
    with pytest.raises(eg.EcsglError, match="at most"):
        app.step()
    assert faults.calls[0] == "Texture.write"
    app.world.despawn(entity)
    assert centre(app.window) == (255,) * 3


@pytest.mark.parametrize(("count", "turned"), [(100_000, 500), (20_000, 10)])
def test_scattered_changes_are_a_few_uploads(app, calls, count, turned):
    rng, world = np.random.default_rng(0), unchecked(app).world
    world.spawn_batch(count, eg.Transform(), eg.Mesh.quad(), unlit())
    app.view.look_at((0, 0, 5), (0, 0, 9))
    world.spawn(eg.Mesh.quad(), seen := eg.Transform((0, 0, 9)), unlit())
    app.step()
    with world.query(eg.Transform) as (t,):
        t.rotation[rng.choice(count, turned, replace=False)] = (0, 0.6, 0, 0.8)
    seen.x = 1
    calls.clear()
    app.step()
    assert 0 < calls["BufferSubData"] <= 20
    assert turned > 10 or app.stats.uploaded_bytes < 5000


@pytest.mark.parametrize("end", ["close", "limit", "error", "app", "driver"])
def test_on_a_gpu_a_recording_reads_a_frame_behind_and_loses_none(make_app, tmp_path, calls, end):
    add_marker(app := unchecked(make_app(fixed_rate=50)))
    device_of(app).software = False
    behind = not device_of(app).name.startswith("zink")
    recording = app.record(tmp_path / "a.gif", frames=5 if end == "limit" else None)
    app.run(frames=4)
    reads = [calls[name] for name in ("ReadPixels", "ReadPixels to a buffer", "MapBuffer")]
    assert reads == [0, 4, 3 if behind else 4]
    if end == "driver":
        app._display.drawing.start_afresh()
    app.run(frames=1)
    if end == "error":
        with pytest.raises(KeyboardInterrupt), recording:
            raise KeyboardInterrupt
    elif end != "limit":
        (app if end == "app" else recording).close()
    assert ticks_shown(recording.path) == [1, 2, 3, 4, 5]


DROPPED = """
import gc, ecsgl as eg
from ecsgl.backends.context import _current
def film(name):
    app = eg.App(eg.World(), size=(8, 8), headless=True)
    app._display.frame.device.software = False
    app.record(name)
    app.run(frames=3)
    return app
gc.disable()
film("dropped.gif")
kept = film("kept.gif")
gc.collect()
assert _current.context is kept._display.frame.device.context
"""


def test_the_frame_in_flight_outlasts_a_dropped_app_and_the_program(tmp_path):
    assert run_python("-c", DROPPED, cwd=tmp_path).stderr == ""
    assert [len(decoded(tmp_path / name)) for name in ("dropped.gif", "kept.gif")] == [3, 3]


@pytest.mark.parametrize(
    ("layers", "alpha", "slack"), [(1, 0.02, 1), (100, 0.03, 2), (20_000, 1, 12)]
)
def test_transparency_adds_up_in_half_floats_without_overflow(make_app, layers, alpha, slack):
    app, rgb = make_app(size=(4, 4)), np.array([1, 0.5, 0.25])
    rows = eg.Instances(np.zeros((layers, 3)))
    app.world.spawn(eg.Mesh.quad(9), rows, unlit((*rgb, alpha), alpha_mode="oit"))
    face_on(app.view)
    assert_near(centre(app.window), levels(decode(rgb) * (1 - (1 - alpha) ** layers)), slack)
    assert {one.dtype for one in app.window.drawn()._oit[0].color_attachments} == {"f2"}


def test_lines_pull_posed_repeated_and_shaded_vertices_with_no_geometry_stage(app, monkeypatch):
    compile, stages = moderngl.Context.program, set()
    spy = lambda gl, *sources: stages.add(len(sources)) or compile(gl, *sources)  # noqa: E731
    monkeypatch.setattr(moderngl.Context, "program", spy)
    mesh = eg.Mesh(
        [(9, 0, 0), (-9, 0, 0), (9, 20, 0), (-9, 20, 0)],
        [(3, 2), (1, 0)],
        joints=[[0]] * 4,
        weights=[[1]] * 4,
        attributes={"lift": np.array([2, 2, 0, 0]), "shift": np.array([1, 1, 1, 1])},
    )
    shader = eg.Shader(
        attributes={"lift": "float", "shift": "int"},
        vertex="position += vec3(shift, lift + float(gl_VertexID / 2), 0);",
    )
    skin = eg.Skin([app.world.spawn(eg.Transform((0, 4, 0)))])
    rows = eg.Instances([(-16, 0, 0), (16, -30, 0)])
    app.world.spawn(mesh, skin, rows, unlit(shader=shader, line_width=2))
    face_on(app.view, 64)
    expected = np.zeros((64, 64), bool)
    for instance, (x, y) in enumerate([(17, 32), (49, 62)]):
        for face, height in enumerate([25, 6]):
            expected[y - height - 1 : y - height + 1, x - 10 : x + 10] = True
            hit = app.window.pick(x, y - height)
            assert (hit.instance, hit.face) == (instance, face)
    assert np.array_equal(app.window.read()[..., 0] > 0, expected)
    assert stages == {2}


def test_a_pick_draws_what_is_near_its_pixel_unless_the_ids_are_current(make_app):
    app = make_app(size=(256, 256))
    world, window = unchecked(app).world, app.window
    places = [(x, y, 0) for x in range(-28, 32, 8) for y in range(-28, 32, 8)]
    quads = [
        world.spawn(eg.Mesh.quad(4 + i / 64), eg.Transform(p), unlit())
        for i, p in enumerate(places)
    ]
    face_on(app.view, 64)

    def pick(x, y):
        app.stats.restart()
        return window.pick(4 * x, 4 * y).entity, app.stats.draw_calls

    assert [pick(4, 60), pick(4, 60), pick(60, 4)] == [(quads[0], 1), (quads[0], 0), (quads[-1], 1)]
    assert len(np.unique(window.read("entity"))) == 65
    assert [pick(4, 60), pick(4, 52)] == [(quads[0], 0), (quads[1], 0)]
    world.get(quads[9], eg.Transform).position = (-28, -28, 1)
    assert pick(4, 60) == (quads[9], 2)


def test_each_pick_equals_the_whole_picture_of_ids(make_app):
    app, rng = unchecked(make_app(size=(40, 30))), np.random.default_rng(1)
    world, window = app.world, app.window
    for x, z in np.ndindex(4, 4):  # The ground on which lines rest, in pieces.
        world.spawn(eg.Mesh.plane(2), eg.Transform((2 * x - 3, 0, 2 * z - 3)), unlit())
    for x, z in rng.uniform(-3, 3, (6, 2)):
        stub = eg.Mesh([(0, 0, 0), (0.1, 0, 0)], [(0, 1)])
        world.spawn(stub, eg.Transform((x, 0, z)), unlit(line_width=9))
    world.spawn(eg.Mesh.cube(0.5), eg.Instances(rng.uniform(-3, 3, (9, 3))), unlit())
    world.spawn(eg.Mesh.sphere(), unlit((1, 0, 0, 0.5), double_sided=True, outline="blue"))
    world.spawn(eg.Sprite(eg.Texture(np.ones((4, 4)))), eg.Transform((-9, 4)))
    app.view.look_at((1, 3, 7))
    window.add_view((0.6, 0.5, 0.4, 0.5)).look_at((0, 9, 1))
    hits = [window.pick(x, y) for y, x in np.ndindex(30, 40) if (x + y) % 11 == 0]
    some = np.indices((30, 40)).sum(axis=0) % 11 == 0
    entities, depths = window.read("entity")[some], window.drawn("ids").read_depth()[some]
    assert len(set(entities)) > 12
    assert [hit.entity if hit else 0 for hit in hits] == entities.tolist()
    assert all(hit.depth in (0, depth) for hit, depth in zip(hits, depths, strict=True) if hit)
