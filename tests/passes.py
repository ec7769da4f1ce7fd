"""Passes for tests, on public names alone."""

import numpy as np

import ecsgl as eg

COPY = eg.Shader(fragment=" ")


def a_pass(draw, name="Mine", **declared):
    return type(name, (eg.Pass,), {"draw": lambda _, frame: draw(frame), **declared})()


class Probe(eg.Pass):
    """Keeps an image as it finds it, top row first. It changes nothing."""

    modifies = ("color",)

    def __init__(self, image="color"):
        self.reads = (image,)

    def draw(self, frame):
        texture = frame.read(self.reads[0]).texture
        values = np.frombuffer(texture.read(), texture.dtype.replace("f1", "u1"))
        self._found = values.reshape(texture.height, texture.width, -1)[::-1].astype(float)

    def of(self, app):
        app.step()
        return self._found
