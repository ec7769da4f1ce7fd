import pytest

import ecsgl as eg


@pytest.fixture
def load(tmp_path):
    """Saves bytes under a name, and loads them."""

    def load(data, name):
        (tmp_path / name).write_bytes(data)
        return eg.load(tmp_path / name)

    return load
