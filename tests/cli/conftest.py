from pathlib import Path

import pytest

from ecsgl.cli import main
from tests.formats.files import SQUARE, binary_stl, polygons, sliding_gltf


@pytest.fixture
def ecsgl(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder of small models, for its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("part.stl").write_bytes(binary_stl())
    Path("cut.stl").write_bytes(binary_stl()[:-1])
    Path("cloud.ply").write_bytes(polygons(SQUARE, []))
    Path("slide.gltf").write_text(sliding_gltf())

    def run(line, *more):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
