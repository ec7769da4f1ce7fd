"""ecsgl as it arrives on another machine. Builds use this environment's tools, and no network."""

import re
import shutil
import subprocess
import tarfile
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
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in ("init", "add .", "commit -m all"):
        subprocess.run([*git, *command.split()], cwd=folder, check=True, capture_output=True)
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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_renders_ply_and_stl(checkout, dist, tmp_path, source):
    site, package = tmp_path / "site", dist[1] if source == "wheel" else f"git+{checkout.as_uri()}"
    quick = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir")
    python("-m", "pip", "install", *quick, "--target", site, package, cwd=tmp_path, PYTHONPATH="")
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
