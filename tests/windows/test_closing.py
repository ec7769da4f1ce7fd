"""Closing goes to its end, whatever is raised on the way."""

import errno

import esper
import pytest

import ecsgl as eg
from ecsgl.formats.video import Gif
from tests.refusal import refused
from tests.support import centre, device_of, unlit


def tie_a_cycle(world):
    first, second = world.spawn(), world.spawn()
    esper.add_component(first, eg.Parent(second))
    esper.add_component(second, eg.Parent(first))


def test_a_video_that_cannot_be_finished_spoils_no_other_and_leaks_nothing(
    app, tmp_path, monkeypatch
):
    def fill_the_disk(encoder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Gif, "finish", fill_the_disk)
    app.world.spawn(eg.Mesh.cube())
    other = app.add_window()
    recordings = [app.record(tmp_path / name) for name in ("a.gif", "b.mp4", "c.gif")]
    app.step()
    with refused(OSError, "No space left"):
        app.close()
    assert all(one.closed for one in (other, *recordings))
    assert device_of(app).objects == 0


@pytest.mark.parametrize("part", ["view", "window"])
def test_a_fault_in_the_world_is_reported_and_the_part_still_closes(app, part):
    app.world.spawn(eg.Mesh.cube(), unlit("red"))
    window = app.add_window()
    views = window.view, window.add_view()
    app.step()
    tie_a_cycle(app.world)
    with refused(ValueError, "own ancestor"):
        (views[0] if part == "view" else window).close()
    assert [view.closed for view in views] == [True, part == "window"]
    assert window.closed == (part == "window")
    assert len(app.world.query(eg.Camera)) == (2 if part == "view" else 1)
    assert centre(app.window) == (255, 0, 0)


def test_a_fault_in_the_world_does_not_keep_an_app_on_the_gpu(app):
    app.world.spawn(eg.Mesh.cube())
    app.step()
    tie_a_cycle(app.world)
    with refused(ValueError, "own ancestor"):
        app.close()
    assert device_of(app).objects == 0


def test_a_view_outlives_a_linked_one_whose_world_was_closed_first(make_app, world):
    gone, kept = make_app(world), make_app()
    kept.world.spawn(eg.Mesh.cube(), unlit("red"))
    kept.view.link(gone.view)
    world.close()
    gone.close()
    assert centre(kept.window) == (255, 0, 0)
