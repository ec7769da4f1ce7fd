"""The check that bad input raises an EcsglError which is also the fitting built-in type."""

from contextlib import contextmanager

import pytest

import ecsgl as eg


@contextmanager
def refused(builtin, match=None):
    with pytest.raises(builtin, match=match) as caught:
        yield
    assert isinstance(caught.value, eg.EcsglError), repr(caught.value)
