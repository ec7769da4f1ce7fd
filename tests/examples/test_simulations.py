"""The boids and the fountain, played headless."""

import runpy

import numpy as np

import ecsgl as eg
from tests.pictures import rgb
from tests.support import ROOT


def example(name):
    return runpy.run_path(str(ROOT / "examples" / name))


def tap(app, key, dt):
    app.input.press(key)
    app.input.release(key)
    app.step(dt)


def test_boids_fall_into_line_and_obey_the_keys(make_app):
    boids = example("boids.py")
    app = make_app(size=(160, 100), fixed_rate=boids["RATE"])
    camera, status = boids["build"](app, 3000)

    def disorder():
        with app.world.query(eg.Transform, eg.Velocity) as (t, v):
            around = eg.Neighbors(t.position).pairs(boids["SIGHT"]).mean(v.value)
            return np.linalg.norm(around - v.value, axis=1).mean()

    with app.world.query(eg.Velocity) as (v,):
        v.value += np.random.default_rng(0).normal(0, 3, (3000, 3))
    before = disorder()
    app.step(2)
    assert disorder() < before / 2
    assert status.text == "3,000 boids, tick 30, speed 1"
    assert len(np.unique(app.window.read("entity"))) > 50
    assert app.stats.draw_calls <= 6  # The flock and two texts, for colours and for ids.

    followed = camera.entity
    for key in ("space", "n", "c", "period"):
        tap(app, key, 0)
    app.step(1)
    assert status.text == "3,000 boids, tick 31, paused"
    assert (camera.entity != followed, camera.offset) == (True, boids["FAR"])


def test_the_fountain_rises_stays_above_its_pool_and_sparks(make_app):
    app = make_app(size=(160, 100))
    example("fountain.py")["build"](app, drops=0.2)
    app.step(0)
    dry = rgb(app.window)[15:50].sum()
    app.step(2)
    assert rgb(app.window)[15:50].sum() > 1.1 * dry
    found = app.world.query(eg.Transform, eg.Instances)
    *jets, (_, (place, sparks)) = (one for one in found if not app.world.has(one[0], eg.Billboard))
    heights = np.concatenate([t.y + drops.positions[:, 1] for _, (t, drops) in jets])
    assert len(heights) > 5000
    assert 0 < heights.min() < 5.5 < heights.max() < 6.01  # 1.3 + 9.6 ** 2 / (2 * 9.8)
    assert len(sparks) == 0
    tap(app, "space", 1 / 60)
    assert (len(sparks), place.y) == (600, 5.5)
