"""What ambient occlusion and bloom add to the `pbr` frame."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from statistics import median

import ecsgl as eg
from benchmarks import scenes
from benchmarks.peers.ecsgl import Physical
from benchmarks.studies import Rows, on_no_driver
from benchmarks.timing import interleave, ratio

Figures = dict[str, list[float]]


def run(n: int) -> Rows:
    drawn, side = turns(n, 1, 1 + n // 2500), on_no_driver(cpu_side, n)
    return {
        name: {
            "CPU ms, drawn": median(drawn[name]),
            "times none": ratio(drawn[name], drawn["none"]),
            "ms added, CPU side": median(map(float.__sub__, side[name], side["none"])),
        }
        for name in drawn
    }


def cpu_side(n: int) -> Figures:
    return turns(n, 1 + n // 2500, 1 + n // 400)


def turns(n: int, frames: int, rounds: int) -> Figures:
    scene, numbers = scenes.build("pbr", n), count()
    occlusion, bloom = eg.AmbientOcclusion(), eg.Bloom()
    chains = {"none": [], "occlusion": [occlusion], "bloom": [bloom], "both": [occlusion, bloom]}
    if n < 1000:
        scene, chains = replace(scene, size=(32, 18)), {"none": [], "both": chains["both"]}

    def frame() -> float:
        ids, positions = scene.changes(number := next(numbers))
        eye, start = scene.eyes(number)[0], time.process_time()
        peer.move(ids.tolist(), positions.tolist())
        peer.draw(eye)
        return 1000 * (time.process_time() - start)

    def turn(effects: list[eg.Pass]) -> float:
        peer.app.view.effects = effects
        frame()  # It builds what the chain needs.
        return median(frame() for _ in range(frames))

    with closing(Physical(scene)) as peer:
        rivals = {name: partial(turn, chain) for name, chain in chains.items()}
        return interleave(rivals, rounds)
