"""The bars in Arcade: solid sprites in one SpriteList, resized one at a time."""

from __future__ import annotations

import numpy as np

from benchmarks.mixed import programs
from benchmarks.mixed.programs import Frames
from benchmarks.peers.arcade import arcade  # Imported there to be headless.
from benchmarks.scenes import Pixels


class Stage(programs.Stage):
    def __init__(self) -> None:
        super().__init__()
        self.window = arcade.Window(*programs.SIZE, antialiasing=False)
        arcade.Camera2D(position=(0, 0)).use()

    def finish(self) -> None:
        self.window.ctx.finish()

    def image(self) -> Pixels:
        return np.asarray(arcade.get_image())[..., :3]

    def bars(self, count: int) -> Frames:
        bars = [arcade.SpriteSolidColor(20, 4, x, y) for x, y, _ in self.places(count)]
        sprites = arcade.SpriteList(capacity=count)
        sprites.extend(bars)
        while True:
            frame = yield
            for i, bar in enumerate(bars):
                bar.width = 5 + (0.13 * frame + 0.017 * i) % 20
            self.window.clear()
            sprites.draw()
