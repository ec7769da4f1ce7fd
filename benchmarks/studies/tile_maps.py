"""Panning over a tile map: a frame costs the same whatever the map's size."""

from __future__ import annotations

import math

import numpy as np

import ecsgl as eg
from benchmarks.changes import SIZE, Change, compare
from benchmarks.scenes import DEFAULT_N
from benchmarks.studies import Rows

TILE = 16


def run(n: int) -> Rows:
    rng, side = np.random.default_rng(0), max(64, 4096 * n // DEFAULT_N)
    sheet = eg.Texture(rng.integers(0, 256, (8 * TILE, 8 * TILE, 3), np.uint8), filter="nearest")
    filling = (SIZE[1] // TILE + 3, SIZE[0] // TILE + 2)
    with eg.App(size=SIZE, headless=True, samples=1) as app:

        def panning(shape: tuple[int, int], layer: str) -> Change:
            tiles = eg.TileMap(rng.integers(0, 64, shape, np.int8), sheet, TILE)
            app.world.spawn(tiles, eg.Layers(layer))

            def pan(number: int) -> None:
                app.view.layers = layer
                app.view.camera2d.position = (8 * math.cos(number), 8 * math.sin(number))

            return pan

        changes = {
            "a map that just fills the view": panning(filling, "small"),
            f"{side:,} x {side:,} tiles": panning((side, side), "large"),
        }
        return compare(app, changes, n)
