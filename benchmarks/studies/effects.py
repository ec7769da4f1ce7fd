"""What ambient occlusion and bloom add to the `pbr` frame."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import count
from operator import sub
from statistics import median

import ecsgl as eg
from benchmarks import scenes
from benchmarks.peers.ecsgl import Physical
from benchmarks.studies import Rows, on_no_driver
from benchmarks.timing import interleave, ratio


def run(n: int) -> Rows:
    drawn, side = frames(n, 1 + n // 2500), on_no_driver(partial(frames, rounds=1 + n // 40), n)
    return {
        name: {
            "CPU ms, drawn": median(drawn[name]),
            "times none": ratio(drawn[name], drawn["none"]),
            "ms added, CPU side": median(map(sub, side[name], side["none"])),
        }
        for name in drawn
    }


def frames(n: int, rounds: int) -> dict[str, list[float]]:
    """An app for each chain of effects. They draw the same frames, one each in turn."""
    scene, occlusion, bloom = scenes.build("pbr", n), eg.AmbientOcclusion(), eg.Bloom()
    chains = {"none": [], "occlusion": [occlusion], "bloom": [bloom], "both": [occlusion, bloom]}
    if n < 1000:
        scene, chains = replace(scene, size=(32, 18)), {"none": [], "both": chains["both"]}

    def frame(peer: Physical, numbers: Iterator[int]) -> float:
        ids, positions = scene.changes(number := next(numbers))
        eye, start = scene.eyes(number)[0], time.process_time()
        peer.move(ids.tolist(), positions.tolist())
        peer.draw(eye)
        return 1000 * (time.process_time() - start)

    with ExitStack() as stack:
        rivals = {}
        for name, chain in chains.items():
            peer = stack.enter_context(closing(Physical(scene)))
            peer.app.view.effects = chain
            rivals[name] = partial(frame, peer, count())
            rivals[name]()
        return interleave(rivals, rounds)
