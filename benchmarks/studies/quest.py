"""The third-person example: whole frames of play, on the do-nothing driver."""

from __future__ import annotations

import math
import runpy
import statistics
import time
from pathlib import Path

import ecsgl as eg
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

CPU_SIDE = True
EXAMPLE = Path(__file__).parents[2] / "examples" / "quest.py"


def run(n: int) -> Rows:
    example, frames = runpy.run_path(str(EXAMPLE)), max(1, 120 * n // DEFAULT_N)
    with eg.App(size=(1120, 630), headless=True, samples=1) as app:
        game, world = example["Game"](app), app.world
        hero = world.get(game.hero, eg.Transform)
        game.open()
        app.input.press("w")

        def frame(*, render: bool) -> float:
            aside = hero.x - example["trail"](hero.z - 4)
            game.look["yaw"] = math.degrees(math.atan2(aside, 4))
            app.input.press("f")
            app.input.release("f")
            start = time.process_time()
            app.step(render=render)
            return 1000 * (time.process_time() - start)

        def play(z: float) -> dict[str, float]:
            hero.position = example["beside"](z)
            drawn = [frame(render=True) for _ in range(frames * 5 // 4)][-frames:]
            calls = app.stats.draw_calls
            blind = [frame(render=False) for _ in range(frames // 4 or 1)]
            return {
                "ms": statistics.median(drawn),
                "worst ms": max(drawn),
                "ms undrawn": statistics.median(blind),
                "draw calls": calls,
            }

        rows = {"along the trail": play(131), "in a fight with five": play(68)}
        for _, (sky,) in world.query(eg.Sky):
            sky.shadows = False
        if n >= DEFAULT_N:  # It compiles every program again.
            rows["along the trail, with no shadows"] = play(131)
    return rows
