"""A drawable with its own GL, as a user would write it."""

import moderngl
import numpy as np

import ecsgl as eg

VERTEX = "in vec2 corner; void main() { gl_Position = to_clip(vec3(corner, 0)); }"


class Card(eg.GLDrawable):
    """A square in the XY plane."""

    fragment = "void main() { emit(vec4(1)); }"

    def __init__(self, half=0.5):
        self.half, self.bounds = half, ((-1, -1, 0), (1, 1, 0))

    def prepare(self, gpu):
        corners = np.float32([(-1, -1), (1, -1), (-1, 1), (1, 1)]) * self.half
        content = [(gpu.own(gpu.gl.buffer(corners)), "2f", "corner")]
        strip = gpu.own(gpu.gl.vertex_array(gpu.program(VERTEX, self.fragment), content))
        return lambda: strip.render(moderngl.TRIANGLE_STRIP)
