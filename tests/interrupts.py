"""Raises KeyboardInterrupt where Python delivers Ctrl-C: on entering a function."""

import inspect
import sys

import esper
import numpy as np

from ecsgl.core.schema import schema
from ecsgl.ecs.columns import Column
from ecsgl.world.bridge import esper_bridge

OURS = ("ecsgl", "esper")


def entries(call, stop_at=None):
    """Run `call`, and interrupt it at one entry. Returns each as (function, caller's line)."""
    seen = []

    def hook(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith(OURS):
            caller = frame.f_back
            seen.append((frame.f_code, caller.f_code, caller.f_lineno))
            # Python swallows what a finaliser raises, or a generator that it is closing.
            resumed = frame.f_code.co_flags & inspect.CO_GENERATOR and frame.f_lasti > 8
            if len(seen) - 1 == stop_at and not (resumed or _in_finaliser(frame)):
                raise KeyboardInterrupt

    sys.setprofile(hook)
    try:
        call()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return seen


def _in_finaliser(frame):
    """A weak reference's callback is told by its one argument."""
    arguments = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    return frame.f_code.co_name == "__del__" or arguments == ("_",)


def assert_whole(world):
    """esper's index, its entities, ecsgl's queries and every handle's row all agree."""
    world.sync()
    with esper_bridge.current(world.name):
        held = {e: dict(own) for e, own in esper._entities.items()}
        for cls in {cls for own in held.values() for cls in own} | set(esper._components):
            expected = {e: own[cls] for e, own in held.items() if cls in own}
            assert dict(esper.get_component(cls)) == expected
            found = {e: own for e, (own,) in world.query(cls)}
            assert found.keys() >= expected.keys() & set(world)
            assert all(expected[e] is own for e, own in found.items())
            if issubclass(cls, Column):
                with world.query(cls) as (batch,):
                    for name in cls.fields:
                        rows = [getattr(expected[e], name) for e in batch.entities.tolist()]
                        if choices := sorted(schema(cls)[name].domain.choices or ()):
                            rows = list(map(choices.index, rows))
                        assert np.array_equal(getattr(batch, name), rows) or not rows
    assert world.store.slot_of.keys() == held.keys()
    assert not any(table.batches for table in world.store.tables.values())
