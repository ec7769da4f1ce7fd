"""The loop, esper beside it, and the life of apps in a process."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.support import centre, device_of, face_on, run_python, unlit

RED, BLUE = (255, 0, 0), (0, 0, 255)


def test_a_step_runs_systems_processors_and_events_and_then_draws(app):
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    log = []

    class Paint(esper.Processor):
        def process(self, dt):
            log.append(("processor", dt))
            material.color = "blue"

    esper.add_processor(Paint())
    app.system(lambda world, dt: log.append((world, dt)))
    app.world.on(eg.MaterialChanged, lambda event: log.append(event.material))
    app.step(0.5)
    assert log == [(app.world, 0.5), ("processor", 0.5), material]
    assert (centre(app.window), app.stats.draw_calls) == (BLUE, 1)


def test_a_step_without_render_draws_nothing(app):
    app.world.spawn(eg.Mesh.cube())
    app.step(render=False)
    assert (app.stats.draw_calls, app.stats.uploaded_bytes) == (0, 0)


@pytest.mark.parametrize("rate", [7, 30, 60, 144])
def test_fixed_systems_tick_at_their_rate_whatever_the_steps(make_app, rate):
    app, ticks = make_app(fixed_rate=50), []

    @app.system(fixed=True)
    def tick(world, dt):
        ticks.append(dt)

    for _ in range(rate):
        app.step(1 / rate, render=False)
    assert ticks == [1 / 50] * 50


def test_run_counts_frames_and_does_not_spin_with_nothing_to_do(app):
    app.run(frames=6)
    assert app.time == pytest.approx(0.1)
    with pytest.warns(UserWarning, match="never end"):
        app.run()


def test_an_error_in_a_system_reaches_the_caller_and_the_app_goes_on(app):
    divisors = [1, 0]
    app.system(lambda world, dt: 1 / divisors.pop())
    app.world.spawn(eg.Mesh.cube())
    with pytest.raises(ZeroDivisionError):
        app.step()
    app.step()
    assert app.stats.draw_calls == 1


def test_a_system_may_read_but_not_step(app):
    seen = []
    app.system(lambda world, dt: world.spawn(eg.Mesh.cube(), unlit("red")))
    app.system(lambda world, dt: seen.append(centre(app.window)))
    app.system(lambda world, dt: app.step())
    with pytest.raises(eg.EcsglError, match="Only a loop can call app"):
        app.step()
    assert seen == [RED]


def test_close_inside_a_system_lets_the_step_finish_and_ends_the_run(app):
    spawned, name = [], app.world.name
    app.system(lambda world, dt: app.close())
    app.system(lambda world, dt: spawned.append(world.spawn(eg.Mesh.cube())))
    app.run()
    assert (len(spawned), app.closed, name in esper.list_worlds()) == (1, True, False)
    with pytest.raises(eg.EcsglError, match="was closed"):
        app.step()


def test_plain_esper_calls_are_drawn(app):
    face_on(app.view)
    entity = esper.create_entity(eg.Mesh.quad(), unlit("red"))
    assert centre(app.window) == RED
    esper.add_component(entity, unlit("blue"))
    assert centre(app.window) == BLUE
    esper.delete_entity(entity)
    assert centre(app.window) == (0, 0, 0)


def test_the_view_outlives_clear_database_with_its_pose(app):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit("red"))
    covered = app.window.read("entity") != 0
    esper.clear_database()
    entity = esper.create_entity(eg.Mesh.quad(), unlit("blue"))
    assert np.array_equal(app.window.read("entity"), covered * entity)
    assert centre(app.window) == BLUE


def test_an_app_deletes_only_a_world_that_it_made(make_app, world):
    with make_app() as app:
        assert esper.current_world == app.world.name
    assert esper.current_world == "default"
    assert app.world.name not in esper.list_worlds()
    entity = world.spawn(eg.Mesh.cube())
    make_app(world).close()
    assert (list(world), esper.current_world) == ([entity], "default")


def test_closing_frees_every_gl_object(app):
    app.world.spawn(eg.Mesh.cube(), eg.Texture(np.eye(2)))
    app.add_window().read("depth")
    app.step()
    app.close()
    assert device_of(app).objects == 0


def test_two_apps_that_share_assets_never_disturb_each_other(make_app):
    apps, mesh, texture = [make_app(), make_app(samples=4)], eg.Mesh.cube(), eg.Texture([[255]])
    for app, color in zip(apps, ("red", "blue"), strict=True):
        app.world.spawn(mesh, texture, unlit(color))
        app.step()
    texture.pixels = [[128]]
    assert [centre(app.window) for app in apps] == [(128, 0, 0), (0, 0, 128)]
    apps[0].close()
    texture.pixels = [[255]]
    assert centre(apps[1].window) == BLUE


def test_two_apps_on_one_world_each_see_every_change(make_app, world):
    world.spawn(place := eg.Transform(), eg.Mesh.cube(), material := unlit("red"))
    first = make_app(world)
    first.step()
    second = make_app(world)
    assert centre(second.window) == RED
    material.color = "blue"
    assert centre(first.window) == centre(second.window) == BLUE
    first.close()
    place.x = 99
    assert centre(second.window) == (0, 0, 0)


def test_a_pickled_world_draws_the_same(app, make_app):
    app.world.spawn(eg.Transform(rotation=(30, 0, 0)), eg.Mesh.torus(), eg.Material("gold"))
    twin = make_app(pickle.loads(pickle.dumps(app.world)))
    assert np.array_equal(twin.window.read(), app.window.read())


@pytest.mark.parametrize("samples", [2, 3, 6, 64])
def test_any_number_of_samples_antialiases(make_app, samples):
    app = make_app(samples=samples)
    app.world.spawn(eg.Mesh.cube(), unlit())
    assert len(np.unique(app.window.read())) > 2


def test_antialiasing_is_off_by_default_only_on_a_software_rasteriser(make_app):
    app = make_app(samples=None)
    app.world.spawn(eg.Mesh.cube(), unlit())
    assert (len(np.unique(app.window.read())) == 2) == device_of(app).software


@pytest.mark.parametrize(
    "call",
    [
        lambda app: app.step(),
        lambda app: app.window.read(),
        lambda app: app.add_window(),
        lambda app: app.close(),
    ],
)
def test_another_thread_is_refused_and_the_app_is_unharmed(app, call):
    app.world.spawn(eg.Mesh.cube(), material := unlit("red"))
    app.step()
    material.color = "blue"
    app.world.despawn(app.world.spawn(eg.Mesh.cube()))
    with ThreadPoolExecutor() as pool, pytest.raises(eg.EcsglError, match="thread that made it"):
        pool.submit(call, app).result()
    assert (centre(app.window), len(app.windows)) == (BLUE, 1)


FORK = """
import os, sys, ecsgl as eg
app = eg.App(size=(8, 8))
app.world.spawn(eg.Mesh.cube())
app.step()
if not os.fork():
    for call in (app.step, app.window.read, eg.App):
        try:
            call()
        except eg.EcsglError as error:
            print("forkserver" in str(error), flush=True)
    app.close()
    os._exit(0)
print(os.wait()[1], app.headless, app.window.read("entity").any())
"""


@pytest.mark.parametrize("headless", [True, False])
def test_a_fork_is_refused_and_exit_without_close_is_silent(request, headless):
    if not headless:
        request.getfixturevalue("display")
    result = run_python("-W", "ignore::DeprecationWarning", "-c", FORK)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.split() == ["True", "True", "True", "0", str(headless), "True"]
