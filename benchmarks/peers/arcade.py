"""Arcade: one Sprite per object, in one SpriteList."""

from __future__ import annotations

import os

import numpy as np
from PIL import Image

from benchmarks.case import Peer, Point
from benchmarks.scenes import Floats, Pixels, Scene

os.environ["ARCADE_HEADLESS"] = "True"  # Read when arcade is imported.

import arcade


class Sprites(Peer):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.window = arcade.Window(*scene.size, antialiasing=False)
        arcade.Camera2D(position=(0, 0)).use()
        texture = arcade.Texture(Image.fromarray(scene.textures[0]))
        self.batch: arcade.SpriteList[arcade.BasicSprite] = arcade.SpriteList(capacity=len(scene))
        # BasicSprite is Arcade's lighter sprite, without rotation or physics.
        self.sprites = [
            arcade.BasicSprite(texture, 1, x, y) for x, y, _ in scene.positions.tolist()
        ]
        for sprite, color in zip(self.sprites, (255 * scene.colors).astype(int), strict=True):
            sprite.color = color.tolist()
        self.batch.extend(self.sprites)

    def move(self, ids: list[int], positions: list[Point]) -> None:
        sprites = self.sprites
        for i, (x, y, _) in zip(ids, positions, strict=True):
            sprites[i].position = x, y

    def draw(self, eye: Floats) -> None:
        self.window.clear()
        self.batch.draw()
        self.window.ctx.finish()

    def image(self) -> Pixels:
        return np.asarray(arcade.get_image())[..., :3]
