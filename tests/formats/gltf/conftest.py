import pytest

from tests.formats.gltf.writer import File
from tests.support import face_on


@pytest.fixture
def file(tmp_path):
    return File(tmp_path)


@pytest.fixture
def draw(app):
    """The RGB of a model alone, seen from +Z."""
    face_on(app.view)

    def draw(model, *components):
        app.world.despawn(list(app.world))
        model.spawn(app.world, *components)
        return app.window.read()[..., :3]

    return draw
