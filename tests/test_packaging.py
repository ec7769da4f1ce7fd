"""ecsgl as it arrives on another machine. Builds use this environment's tools, and no network."""

import re
import runpy
import shutil
import subprocess
import tarfile
import wave
import zipfile

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.formats.files import SQUARE, binary_stl, polygons
from tests.support import ROOT, run_python

SOURCES = ("ecsgl", "components", "systems")
ABOUT = {"LICENSE", "MANIFEST.in", "PKG-INFO", "README.md", "pyproject.toml", "setup.cfg"}
# Runs the installed script on each model, as if only the required dependencies were there.
RENDER = """
import runpy, sys
sys.modules.update(dict.fromkeys(["trimesh", "nibabel", "scipy", "cmap"]))
for name in ("a.ply", "a.stl"):
    sys.argv = ["ecsgl", "render", name, "-o", name + ".png", "--size", "32x32"]
    try:
        runpy.run_path("site/bin/ecsgl", run_name="__main__")
    except SystemExit as stop:
        assert not stop.code
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("ecsgl")), sep="\\n")
"""
DRAW = """
import ecsgl as eg
app = eg.App(size=(32, 32), background="black")
app.world.spawn(eg.Mesh.cube(), eg.Material("red", lit=False))
assert app.window.read()[16, 16].tolist() == [255, 0, 0, 255]
"""
# It uses each thing that is found by name: a library, a data file or a module.
GAME = f"""{DRAW}
assert not app.headless
import warnings
warnings.filterwarnings("ignore", ".*no glyph")
app.world.spawn(eg.Hud(), eg.Text("Hi, (שלום) there"), eg.Tint("lime"))
app.step()
assert app.window.read()[..., 1].max() > 128
assert eg.App(headless=True, background="blue").window.read()[0, 0, 2] == 255
eg.Palette("viridis"), eg.Palette("batlow"), eg.load("a.stl"), eg.load_map("a.tmx")
for name in eg.__all__:
    getattr(eg, name)
for name in "a.gif", "a.mp4":
    with app.record(name):
        app.step()
app.world.spawn(eg.Sky(), eg.Button("Go"))
app.world.spawn(falling := eg.Transform(), eg.RigidBody(), eg.Collider("sphere", 1))
app.panel("Plot").plot("y", lambda: falling.y)
app.audio.play(eg.Sound.load("a.wav"))
eg.MujocoScene(app, "a.xml")
app.step(0.1)
assert falling.y < 0
app.world.restore(app.world.snapshot())
eg.World().export("a.glb")
for name in "a.png", "a.exr", "a.hdr":
    app.window.save(name)
from importlib import import_module
for name in "DracoPy assimp_py meshopt nibabel opengl_basisu scipy.spatial zstandard".split():
    import_module(name)
"""


def python(*arguments, **options):
    result = run_python(*arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree, so that builds leave nothing in the real one."""
    folder = tmp_path_factory.mktemp("checkout")
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=litter, dirs_exist_ok=True)
    shutil.copytree(ROOT / ".ci", folder / ".ci", ignore=litter)
    for top in SOURCES:  # A new folder must need no entry anywhere.
        (folder / top / "new").mkdir()
        (folder / top / "new" / "__init__.py").write_text("")
        (folder / top / "new" / "own.glsl").write_text("")
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in ("init", "add .", "commit -m all"):
        subprocess.run([*git, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def windows_checkout(checkout, tmp_path_factory):
    """As Git for Windows writes it: links are text files, and lines end in CRLF."""
    folder = tmp_path_factory.mktemp("windows")
    settings = ["-c", "core.symlinks=false", "-c", "core.autocrlf=true"]
    subprocess.run(["git", "clone", "-q", *settings, checkout, folder], check=True)
    assert (folder / "ecsgl" / "systems").is_file()
    assert b"\r\n" in (folder / "ecsgl" / "shaders" / "glsl" / "vertex.glsl").read_bytes()
    return folder


@pytest.fixture(scope="module")
def dist(checkout):
    """The sdist, and the wheel that is built from it."""
    python("-m", "build", "--no-isolation", cwd=checkout, PYTHONPATH="")
    return next(checkout.glob("dist/*.tar.gz")), next(checkout.glob("dist/*.whl"))


def test_both_archives_hold_every_source_and_no_other_file(checkout, dist):
    files = [path for top in SOURCES for path in (checkout / top).rglob("*") if path.is_file()]
    sources = {path.relative_to(checkout).as_posix() for path in files}
    assert {"ecsgl/py.typed", "ecsgl/shaders/glsl/vertex.glsl"} <= sources
    with tarfile.open(dist[0]) as sdist, zipfile.ZipFile(dist[1]) as wheel:
        packed = {file.name.partition("/")[2] for file in sdist if file.isfile()}
        installed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert installed == {"ecsgl/" + name.removeprefix("ecsgl/") for name in sources}
    assert {name for name in packed if ".egg-info/" not in name} == sources | ABOUT


def test_the_wheel_requires_its_font_and_nothing_heavy(dist):
    with zipfile.ZipFile(dist[1]) as wheel:
        about = wheel.read(f"ecsgl-{eg.__version__}.dist-info/METADATA").decode()
    required = set(re.findall(r"^Requires-Dist: ([\w-]+)[^;\n]*$", about, re.MULTILINE))
    optional = set(re.findall(r"^Requires-Dist: ([\w-]+).*extra ==", about, re.MULTILINE))
    assert "fontpkg-inter" in required
    assert {"av", "distributed", "nibabel", "scipy"} <= optional
    assert not required & optional


def install(site, *what):
    quick = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir")
    python("-m", "pip", "install", *quick, "--target", site, *what, cwd=site.parent, PYTHONPATH="")
    return site


@pytest.fixture(scope="module")
def editable(windows_checkout, tmp_path_factory):
    """Options that run Python with no ecsgl but an editable install of that checkout."""
    site = install(tmp_path_factory.mktemp("editable") / "site", "--editable", windows_checkout)
    (site / "sitecustomize.py").write_text(
        "import site, sys\n"
        "sys.meta_path[:] = [one for one in sys.meta_path if 'ecsgl' not in one.__module__]\n"
        "for name in [name for name in sys.modules if 'ecsgl' in name]: del sys.modules[name]\n"
        f"site.addsitedir({str(site)!r})\n"
    )
    return {"cwd": site.parent, "PYTHONPATH": str(site)}


@pytest.mark.parametrize("installed", [False, True])
def test_a_windows_checkout_draws(windows_checkout, editable, installed):
    options = editable if installed else {"cwd": windows_checkout, "PYTHONPATH": ""}
    code = DRAW + "import ecsgl.systems.new as new; print(new.__file__)\n"
    code += "import importlib.util; print(importlib.util.find_spec('systems') is None)"
    path, hidden = python("-c", code, **options).splitlines()
    assert path == str(windows_checkout / "systems" / "new" / "__init__.py")
    assert hidden == str(installed)


def test_the_linters_are_given_every_module_of_a_windows_checkout(windows_checkout, dist, tmp_path):
    runpy.run_path(str(windows_checkout / ".ci" / "lint.py"))["lay_out"](tmp_path)
    with zipfile.ZipFile(dist[1]) as wheel:
        modules = {tmp_path / name for name in wheel.namelist() if name.endswith(".py")}
    assert set(tmp_path.rglob("*.py")) == modules


@pytest.mark.frozen
def test_pyinstaller_makes_a_program_that_works(editable, display, tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "a.stl").write_bytes(binary_stl([SQUARE[:3]]))
    tmx = '<map version="1.10" orientation="orthogonal" width="1" height="1" tilewidth="8" '
    (tmp_path / "a.tmx").write_text(tmx + 'tileheight="8"/>')
    (tmp_path / "a.xml").write_text('<mujoco><worldbody><geom size="1"/></worldbody></mujoco>')
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    options = editable | {"cwd": tmp_path, "timeout": 900}
    python("-m", "PyInstaller", "--log-level=ERROR", "game.py", **options)
    program = tmp_path / "dist" / "game" / "game"
    result = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr


@pytest.mark.parametrize("source", ["wheel", "windows checkout"])
def test_an_installed_copy_renders_ply_and_stl(windows_checkout, dist, tmp_path, source):
    site = install(tmp_path / "site", dist[1] if source == "wheel" else windows_checkout)
    (tmp_path / "a.ply").write_bytes(polygons(SQUARE, [(0, 1, 2, 3)]))
    (tmp_path / "a.stl").write_bytes(binary_stl([SQUARE[:3], [*SQUARE[2:], SQUARE[0]]]))
    modules = python("-c", RENDER, cwd=tmp_path, PYTHONPATH=str(site)).splitlines()
    assert str(site / "ecsgl" / "systems" / "render.py") in modules
    assert all(module.startswith(str(site)) for module in modules)
    for name in ("a.ply.png", "a.stl.png"):
        with Image.open(tmp_path / name) as image:
            red = np.asarray(image)[..., 0]
        assert red[16, 16] > 100 > red[0, 0]


def test_importing_makes_no_context_and_loads_no_window_or_file_library():
    code = "from ecsgl import *; import sys; print(*sys.modules); "
    code += "print(open('/proc/self/maps').read())"
    modules, _, libraries = python("-c", code).partition("\n")
    assert "ecsgl.formats.load" in modules.split()
    assert not {"glfw", "PIL", "trimesh", "mapbox_earcut"} & set(modules.split())
    assert "libc" in libraries
    assert not any(name in libraries for name in ("libEGL", "libGL.", "libGLX"))


@pytest.mark.parametrize("command", ["demo", "doctor"])
def test_with_no_driver_and_no_display_one_error_names_each_way_and_the_package(tmp_path, command):
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    result = run_python("-m", "ecsgl", command, cwd=tmp_path, **no_driver)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "apt-get install libegl1" in result.stderr
    ways = result.stdout if command == "doctor" else result.stderr
    assert "glfw window: " in ways
    assert "EGL device 0: " in ways
