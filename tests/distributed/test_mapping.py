"""Render jobs here, on threads, on processes and on Dask."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import esper
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.ecs.parts import SMALL
from tests.cluster import dask_client
from tests.refusal import refused
from tests.support import assert_near, centre, gl_error, run_python, unlit

OPTIONS = {"size": (48, 32), "samples": 1, "background": "black"}


@pytest.fixture(scope="module", params=["here", "threads", "processes", "dask"])
def executor(request):
    with ExitStack() as stack:
        if request.param == "here":
            yield None
        elif request.param == "threads":
            yield stack.enter_context(ThreadPoolExecutor(3))
        elif request.param == "processes":
            yield stack.enter_context(ProcessPoolExecutor(2, multiprocessing.get_context("spawn")))
        else:
            yield stack.enter_context(dask_client()).get_executor()


def furnish(world):
    """With a mesh and a texture too large to be shared by their content."""
    pixels = np.random.default_rng(0).integers(0, 256, (300, 300, 4), np.uint8) | np.uint8(128)
    ball = eg.Mesh.sphere(segments=160)
    assert min(pixels.nbytes, ball.faces.nbytes) > SMALL
    world.spawn(eg.Name("ball"), eg.Transform(), ball, eg.Texture(pixels), eg.Material())
    world.spawn(eg.Transform((0, -0.5, 0)), eg.Mesh.plane(4))
    world.spawn(eg.DirectionalLight(shadows=True))
    return world


def vandal(app, number):
    """Leaves its mark on all that it can reach."""
    world, ball = app.world, app.world.find("ball")
    esper.component_for_entity(ball, eg.Transform).x += 0.1 * number
    if number % 2:
        with world.get(ball, eg.Mesh).edit("positions") as positions:
            positions *= 0.8
        with world.get(ball, eg.Texture).edit() as pixels:
            pixels[..., number % 3] = 0
        app.window.background, app.cache.budget = "navy", 0
    world.spawn(eg.Transform((-1, 0, 0), scale=0.1 * number + 0.1), eg.Mesh.cube())
    app.view.look_at((number - 3, 1, 3))
    app.system(lambda world, dt: world.get(ball, eg.Transform).rotate_y(30))
    app.step()
    assert gl_error(app) == "GL_NO_ERROR"
    return app.window.read(), app.window.read("entity"), app.time


def test_workers_give_the_pixels_of_a_fresh_app_whatever_ran_before(executor, world, make_app):
    expected = {}
    for number in range(3):
        app = make_app(furnish(eg.World()), **OPTIONS)
        esper.switch_world(app.world.name)
        expected[number] = vandal(app, number)
    items = [0, 1, 2, 1, 0, 2]
    results = eg.render_map(vandal, items, executor=executor, world=furnish(world), **OPTIONS)
    np.testing.assert_equal(results, [expected[number] for number in items])
    assert not np.array_equal(results[0][0], results[2][0])
    assert world.get(world.find("ball"), eg.Transform).x == 0


def test_a_worker_builds_once_and_leaks_nothing(executor, world):
    def job(app, _):
        idle, before = all(entry.users == 0 for entry in app.cache), app.cache.gl_objects
        app.world.spawn(eg.Text("A"), eg.Hud())
        app.step()
        built = app.stats.builds["program"], app.stats.uploaded_bytes > SMALL
        return os.getpid(), any(built), idle, before

    results = eg.render_map(job, range(12), executor=executor, world=furnish(world), **OPTIONS)
    assert all(idle for _, _, idle, _ in results)
    for worker in {pid for pid, *_ in results}:
        own = [result for result in results if result[0] == worker]
        assert sum(built for _, built, *_ in own) == 1
        assert len({before for _, built, _, before in own if not built}) <= 1


def test_components_and_jobs_that_no_module_defines_travel_too(executor, world):
    @eg.component
    class Glow:
        tone: eg.Color = (0, 0, 0, 1)
        amount: float = 1

    shader = eg.Shader(uniforms={"tone": Glow.tone}, fragment="color = tone;")
    entity = world.spawn(eg.Mesh.cube(), Glow("red", 3), unlit(shader=shader))

    def job(app, tone):
        first = centre(app.window)
        with app.world.query(Glow) as (glow,):
            glow.tone = tone
        return first, centre(app.window), app.world.get(entity, Glow)

    ((first, then, glow),) = eg.render_map(job, ["lime"], executor=executor, world=world, **OPTIONS)
    assert_near([first, then], [(255, 0, 0), (0, 255, 0)], 0)
    assert (type(glow), glow.amount, glow.tone) == (Glow, 3, (0, 1, 0, 1))


def test_an_error_names_its_item_and_leaves_the_workers_fit(executor):
    def job(app, item):
        return 6 // item

    with pytest.raises(ZeroDivisionError) as caught:
        eg.render_map(job, [1, 2, 0, 3], executor=executor, **OPTIONS)
    assert caught.value.__notes__ == ["render_map was at item 2: 0"]
    assert eg.render_map(job, iter([1, 2]), executor=executor, **OPTIONS) == [6, 3]
    assert eg.render_map(job, [], executor=executor) == []


def test_the_world_is_sent_to_a_worker_once(world):
    sent = []

    class Counting(ThreadPoolExecutor):
        def submit(self, work, order):
            sent.append(order.parcel is not None)
            return super().submit(work, order)

    world.spawn(eg.Name("known to no worker"))
    with Counting(1) as pool:
        for _ in range(2):
            assert eg.render_map(lambda app, i: i, range(30), executor=pool, world=world) == [
                *range(30)
            ]
    assert sum(sent) == 1


FORKS = """
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
import ecsgl

def corner(pool):
    with pool:
        job = lambda app, _: app.window.read()[0, 0].tolist()
        print(ecsgl.render_map(job, [0], executor=pool, size=(8, 8), background="red"))

corner(ProcessPoolExecutor(2, get_context("fork")))
corner(ThreadPoolExecutor())
try:
    corner(ProcessPoolExecutor(2, get_context("fork")))
except ecsgl.EcsglError as error:
    print(error)
"""


def test_forked_workers_draw_until_opengl_has_started_and_then_name_the_way_out():
    result = run_python("-W", "ignore::DeprecationWarning", "-c", FORKS)
    before, threaded, after = result.stdout.splitlines()
    assert before == threaded == "[[255, 0, 0, 255]]"
    assert all(word in after for word in ("spawn", "mp_context"))
    assert (result.returncode, result.stderr) == (0, "")


def test_bad_calls_are_refused_with_the_way_out(app):
    def job(app, item):
        return app

    with refused(TypeError, r"\(app, item\)"):
        eg.render_map(lambda item: 0, [1])
    with refused(TypeError, "range"):
        eg.render_map(job, 5)
    with refused(TypeError, "get_executor"):
        eg.render_map(job, [1], executor=4)
    with refused(TypeError, "Did you mean 'size'"):
        eg.render_map(job, [1], sizes=(4, 4))
    with refused(TypeError, "The job or its world.*an app of its own"):
        eg.render_map(lambda _, item: app.step(), [1])
    with refused(TypeError, "An item"):
        eg.render_map(job, [threading.Lock()])
    with refused(TypeError, "The result"):
        eg.render_map(job, [1])
    with refused(ValueError, "no device 31"):
        eg.render_map(job, [1], device=31)
