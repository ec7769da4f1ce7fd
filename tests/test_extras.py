"""ecsgl with none of its extras installed."""

import runpy
import sys
import tomllib
from pathlib import Path

import pytest

import ecsgl as eg
from tests.support import ROOT, run_python

EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
MODULES = (
    "DracoPy",
    "OpenEXR",
    "assimp_py",
    "av",
    "distributed",
    "jupyter_rfb",
    "miniaudio",
    "meshopt",
    "mujoco",
    "nibabel",
    "opengl_basisu",
    "rapier3d",
    "scipy",
    "slimgui",
    "zstandard",
)


def some(name):
    Path(name).write_text(
        '<map width="1" height="1" tilewidth="8" tileheight="8">'
        '<layer><data encoding="base64" compression="zstd">AAAA</data></layer></map>'
    )
    return name


def holding(name, data):
    Path(name).write_bytes(data)
    return name


DRACO = b"""{"asset": {"version": "2.0"}, "accessors": [{}],
"buffers": [{"byteLength": 1, "uri": "data:,a"}], "bufferViews": [{"buffer": 0, "byteLength": 1}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0},
"extensions": {"KHR_draco_mesh_compression": {"bufferView": 0}}}]}]}"""
USES = [
    ("audio", lambda app: eg.Sound.load(some("a.wav"))),
    ("audio", lambda app: setattr(app.audio, "live", True)),
    ("assimp", lambda app: eg.load(some("a.fbx"))),
    ("compressed", lambda app: eg.load(holding("a.gltf", DRACO))),
    ("ktx2", lambda app: eg.Texture.load(holding("a.ktx2", b"\xabKTX 20\xbb\r\n\x1a\n"))),
    ("brain", lambda app: eg.load(some("a.gii"))),
    ("brain", lambda app: eg.load_values(some("a.gii"))),
    ("brain", lambda app: eg.load_volume(some("a.nii"))),
    ("gui", lambda app: app.panel("A")),
    ("gui", lambda app: setattr(app, "inspector", True)),
    ("hdr", lambda app: eg.Texture.load(some("a.hdr"))),
    ("hdr", lambda app: app.window.save("a.exr")),
    ("mujoco", lambda app: eg.MujocoScene(app, "a.xml")),
    ("notebook", lambda app: app.window.widget()),
    ("physics", lambda app: (app.world.spawn(eg.RigidBody()), app.step())),
    ("spatial", lambda app: eg.Neighbors([(0, 0), (1, 0)]).pairs(2)),
    ("tiled", lambda app: eg.load(some("a.tmx"))),
    ("video", lambda app: app.record("a.mp4")),
]
EXAMPLES = [("dask", "dataset.py", ["folder"])]  # For the extras that only an example imports.


@pytest.fixture
def _bare(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ecsgl.windows.window.in_kernel", lambda: True)  # Asked before the extra.
    for name in {*MODULES, *sys.modules}:
        if name.partition(".")[0] in MODULES:
            monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.usefixtures("_bare")
@pytest.mark.parametrize(("extra", "use"), USES)
def test_a_feature_names_the_command_that_installs_its_extra(app, extra, use):
    with pytest.raises(eg.EcsglError, match=rf'pip install "\.\[{extra}\]"') as caught:
        use(app)
    assert isinstance(caught.value, ImportError)


@pytest.mark.usefixtures("_bare")
@pytest.mark.parametrize(("extra", "example", "arguments"), EXAMPLES)
def test_an_example_names_the_command_that_installs_its_extra(
    monkeypatch, extra, example, arguments
):
    monkeypatch.setattr(sys, "argv", [example, *arguments])
    with pytest.raises(SystemExit, match=rf'pip install "\.\[{extra}\]"'):
        runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")


def test_every_extra_is_tried_here_and_is_part_of_all():
    each = sorted(EXTRAS.keys() - {"all", "dev"})
    assert sorted({extra for extra, *_ in USES + EXAMPLES}) == each
    each.remove("ktx2")  # It has no wheel for Linux on ARM.
    assert EXTRAS["all"] == [f"ecsgl[{','.join(each)}]"]


def test_text_palettes_and_gifs_need_no_extra(tmp_path):
    code = f"""
import sys
sys.modules.update(dict.fromkeys({MODULES}))
import ecsgl as eg
with eg.App(size=(64, 64)) as app, app.record("a.gif"):
    text = app.world.spawn(eg.Text("H", 60), eg.Tint(eg.Palette("viridis").colors[-1]))
    app.step()
    assert (app.window.read("entity") == text).sum() > 200
"""
    result = run_python("-c", code, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF89a")
