"""An app takes over moderngl's wrapper from a closed one, and nothing else."""

import ctypes

import ecsgl as eg
from tests.support import centre, device_of, face_on, unlit

LOGIC_OP = 0x0BF2


def showing(app, color):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), unlit(color))
    return centre(app.window)


def test_a_closed_apps_wrapper_serves_one_new_app(make_app):
    lasting, first = make_app(), make_app(samples=4)
    assert (showing(lasting, "blue"), showing(first, "red")) == ((0, 0, 255), (255, 0, 0))
    wrapper = device_of(first).gl
    first.close()
    second, third = make_app(), make_app()
    assert [device_of(app).gl is wrapper for app in (lasting, second, third)] == [0, 1, 0]
    assert (showing(second, "lime"), showing(third, "red")) == ((0, 255, 0), (255, 0, 0))
    lasting.world.despawn(list(lasting.world))
    assert (showing(lasting, "white"), centre(second.window)) == ((255, 255, 255), (0, 255, 0))


def test_no_object_or_state_passes_to_the_next_app(make_app):
    first = make_app()
    showing(first, "red")
    left_behind = device_of(first).gl.buffer(reserve=4).glo
    device_of(first).gl.enable_direct(LOGIC_OP)
    first.close()
    call = device_of(make_app()).raw
    assert not call("IsBuffer", left_behind, returns=ctypes.c_bool)
    assert not call("IsEnabled", LOGIC_OP, returns=ctypes.c_bool)
