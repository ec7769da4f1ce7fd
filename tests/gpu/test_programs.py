"""Programs from keys."""

import itertools

from ecsgl.gpu.program import Program
from ecsgl.shaders.generate import generate
from ecsgl.shaders.key import LightKind, ProgramKey
from tests.support import device_of


def test_every_canonical_key_has_a_text_of_its_own_that_compiles(app):
    lights = (LightKind("Glow", "ambient = color * normal;", (("color", 3),), 8),)
    options = itertools.product(("color", "ids"), (1, 2, 3, 4), *[(False, True)] * 5)
    names = ("output", "corners", "lit", "double_sided", "blended", "vertex_colors", "color_map")
    given = (dict(zip(names, values, strict=True)) for values in options)
    keys = {ProgramKey(**values, lights=lights).canonical() for values in given}
    assert len(set(map(generate, keys))) == len(keys) < 128
    for key in keys:
        assert key.canonical() == key
        assert Program(device_of(app), key).takes("in_normals") == key.lit
