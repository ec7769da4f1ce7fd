import gc
from contextlib import suppress

from ecsgl.core import collector


def test_a_pause_leaves_the_collector_as_it_was_even_after_an_error():
    with suppress(KeyError), collector.paused():
        with collector.paused():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
