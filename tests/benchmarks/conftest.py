import pytest


@pytest.fixture(autouse=True)
def _no_checking_mode(monkeypatch):
    """The driver that draws nothing has no pictures to compare."""
    monkeypatch.delenv("ECSGL_CHECK", raising=False)
