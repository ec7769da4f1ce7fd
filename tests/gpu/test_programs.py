"""Programs from keys."""

from ecsgl.gpu.program import Program
from ecsgl.shaders.key import ProgramKey
from tests.support import device_of


def test_a_program_takes_only_the_attributes_that_its_key_needs(app):
    for lit in (False, True):
        assert Program(device_of(app), ProgramKey(lit=lit)).takes("in_normals") == lit
