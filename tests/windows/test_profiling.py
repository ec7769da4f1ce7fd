"""The driver that draws nothing, on which programs are profiled."""

from tests.support import run_python

PROGRAM = """
import numpy as np
import ecsgl as eg

app = eg.App(size=(64, 64), headless=True)
app.world.spawn(eg.Mesh.cube())
app.step()
for what in ("flow", "instance", "entity"):
    litter = [np.full(64 * 64 * 4, 2**31, np.uint32) for _ in range(30)]
    del litter
    assert not app.window.read(what).any()
assert app.window.annotations() == []
"""


def test_ground_truth_is_empty_there():
    plain = dict.fromkeys(("ECSGL_CHECK", "GALLIUM_DRIVER", "MESA_LOADER_DRIVER_OVERRIDE"))
    done = run_python("-c", PROGRAM, GALLIUM_NOOP="1", GALLIUM_THREAD="0", **plain)
    assert done.returncode == 0, done.stderr
