"""Gymnasium's ant in 256 environments at 84x84, beside MuJoCo's own renderer.

Both pose and draw the same states through the model's camera, with its textures and sky, and
without antialiasing or reflections. Physics is not timed.
"""

from __future__ import annotations

import os
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.resources import files
from itertools import cycle
from multiprocessing import get_context
from typing import Any

import numpy as np

from benchmarks import timing
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

SIZE, SHADOW_SIZE, ANT = (84, 84), 256, "envs/mujoco/assets/ant.xml"
_frames: dict[bool, Callable[[], object]] = {}  # Of the rival that this process is.


def run(n: int) -> Rows:
    count, rows = max(1, 256 * n // DEFAULT_N), {}
    drawn = {"drawn": {}} if count > 8 and "GALLIUM_NOOP" not in os.environ else {}
    for side, environment in {"CPU side": timing.NO_RASTER, **drawn}.items():
        with ExitStack() as stack:
            pools = {
                rival: stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
                for rival in (ecsgl, mujoco)
            }
            for shadows in (True, False):
                turns = {
                    rival.__name__: partial(_ask, pool, rival, count, shadows, environment)
                    for rival, pool in pools.items()
                }
                times = timing.interleave(turns, rounds=5)
                rows[f"{count} ants, {side}, {'with' if shadows else 'no'} shadows"] = {
                    **{f"{k}, a second": 1e3 * count / statistics.median(times[k]) for k in times},
                    "times MuJoCo's": timing.ratio(times["mujoco"], times["ecsgl"]),
                }
    return rows


def _ask(pool: ProcessPoolExecutor, *arguments: Any) -> float:
    return pool.submit(_time, *arguments).result()


def _time(rival: Any, count: int, shadows: bool, environment: dict[str, str]) -> float:
    if shadows not in _frames:
        os.environ.update(environment, MUJOCO_GL="egl")
        _frames[shadows] = rival(*_ants(count), shadows)
        _frames[shadows]()
        _frames[shadows]()
    return timing.milliseconds(_frames[shadows])


def _ants(count: int) -> tuple[Any, Any]:
    """The model, and two lists of states in turn. In each, every ant and camera has moved."""
    import mujoco as mj

    spec, rng = mj.MjSpec.from_file(str(files("gymnasium") / ANT)), np.random.default_rng(0)
    spec.memory = 2**18
    spec.visual.quality.offsamples, spec.visual.quality.shadowsize = 0, SHADOW_SIZE
    model = spec.compile()
    states = [mj.MjData(model) for _ in range(2 * count)]
    for data in states:
        data.qpos += rng.uniform(-0.2, 0.2, model.nq)
        mj.mj_fwdKinematics(model, data)
    return model, cycle([states[:count], states[count:]])


def ecsgl(model: Any, states: Any, shadows: bool) -> Callable[[], object]:
    import ecsgl as eg

    app = eg.App(headless=True, samples=1, up="z")
    scene = eg.MujocoScene(app, model, len(next(states)), shadows=shadows)
    sensors = scene.add_sensors("track", size=SIZE)
    return lambda: (scene.update(next(states)), sensors.read())


def mujoco(model: Any, states: Any, shadows: bool) -> Callable[[], object]:
    import mujoco as mj

    renderer = mj.Renderer(model, *SIZE)
    renderer.scene.flags[mj.mjtRndFlag.mjRND_REFLECTION] = False
    renderer.scene.flags[mj.mjtRndFlag.mjRND_SHADOW] = shadows

    def observe(data: Any) -> Any:
        renderer.update_scene(data, camera=0)
        return renderer.render()

    return lambda: np.stack(list(map(observe, next(states))))
