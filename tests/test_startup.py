"""A program loads, and a frame calls, only what its scene uses. What comes later joins in time."""

import re
import sys

import numpy as np
import pytest

import ecsgl as eg
from tests.support import ROOT, run_python

FIRST_PICTURE = """
import ecsgl as eg
app = eg.App(size=(32, 32), headless=True, background=(0, 0, 0))
app.world.spawn(eg.DirectionalLight((0, 0, -1)))
app.world.spawn(eg.Transform(), eg.Mesh.cube(), eg.Material((1, 0, 0)))
app.step()
assert app.window.read()[16, 16, 0] > 100
"""
# Each with all that is under it.
UNUSED = """
    cli debug distributed formats plugins queries text
    components.animation components.scientific components.spatial.motion
    components.mesh.arrays components.mesh.compounds
    components.two_d.shapes components.two_d.sprite components.two_d.text components.two_d.tile_map
    components.two_d.lights render.features.lights_2d render.features.tile_maps
    components.light.sky imaging.atmosphere imaging.hdr_files
    gpu.presenter gpu.pulled_arrays shaders.pulling
    render.features.guides windows.poster
    render.features.custom render.features.instances render.features.lines
    render.features.particles render.features.skinning render.features.two_d render.features.volumes
    render.passes.effects render.refine render.tiles
    imaging.sheen render.passes.transmission
    components.spatial.billboard render.features.billboards render.features.labels imaging.puffs
    systems.animation systems.cameras systems.checking systems.motion systems.particles
    windows.cache windows.live windows.recording windows.refining windows.sensors
    maths.lens render.lens shaders.peeling windows.truth
    world.animation.playback world.animation.rigs world.particles world.scripting
    world.saving.migration world.saving.saver world.saving.snapshot
    components.light.environment components.material.material_table components.mesh.instances
    components.mesh.polylines components.spatial.camera_rigs components.spatial.class_label
    gpu.resources.images gpu.resources.merged gpu.srgb_copy imaging.image_files imaging.radiance
    render.batching.nesting render.features.feature render.views.pick_region render.views.view_2d
    render.views.shadow_cameras render.views.shadow_cascades shaders.fullscreen shaders.scoping
    windows.inputs.events windows.views.host windows.views.linking windows.views.orbit
    windows.views.pan_zoom windows.views.picking windows.views.render_texture
    world.asset_batch world.edits world.holding
""".split()  # noqa: SIM905
LIBRARIES = "PIL cloudpickle cmap fractions freetype glfw hashlib tqdm uharfbuzz".split()  # noqa: SIM905


def modules_after(code):
    result = run_python("-c", f"{code}\nimport sys; print(*sys.modules)", ECSGL_CHECK="")
    assert result.returncode == 0, result.stderr
    return set(result.stdout.split())


def test_importing_loads_nothing_and_lists_every_name():
    loaded = modules_after("import ecsgl; assert {'App', 'load', 'Bloom'} < set(dir(ecsgl))")
    own = {name for name in loaded if name.startswith(("ecsgl.", "numpy"))}
    assert own == {"ecsgl.core", "ecsgl.core.collector", "ecsgl.core.lazy"}


def test_every_import_of_the_stub_is_a_public_name():
    stub = (ROOT / "ecsgl" / "__init__.pyi").read_text()
    assert re.findall(r" as (\w+)", stub) == eg.__all__  # Without `as`, mypy would hide it.


def test_a_first_plain_picture_loads_nothing_that_it_does_not_use():
    loaded = modules_after(FIRST_PICTURE)
    assert "ecsgl.render.features.mesh.draws" in loaded
    assert not loaded & {*LIBRARIES, *(f"ecsgl.{name}" for name in UNUSED)}
    for name in UNUSED:  # So that a module which moves is not missed.
        path = ROOT / ("" if name.startswith(("components", "systems")) else "ecsgl")
        path = path.joinpath(*name.split("."))
        assert path.is_dir() or path.with_suffix(".py").is_file()


def test_a_deferred_module_loads_on_first_use_and_is_then_the_real_one():
    loaded = modules_after("""
import sys
from ecsgl.shaders import fullscreen, scoping
assert "ecsgl.shaders.scoping" not in sys.modules and not hasattr(scoping, "nothing")
real = sys.modules["ecsgl.shaders.scoping"]
assert scoping.reached is real.reached
real.reached = None
assert scoping.reached is None
""")
    assert "ecsgl.shaders.fullscreen" not in loaded


@pytest.fixture
def app():
    with eg.App(size=(32, 32), headless=True, background="black") as app:
        yield app


def test_a_plain_frame_calls_no_feature_and_no_idle_pass(app):
    app.world.spawn(turned := eg.Transform(), eg.Mesh.cube())
    app.step()
    called = set()
    turned.rotate((0, 1, 0), 10)
    sys.setprofile(
        lambda frame, *_: called.add((frame.f_globals["__name__"], frame.f_code.co_name))
    )
    try:
        app.step()
    finally:
        sys.setprofile(None)
    drew = {module.rpartition(".")[2] for module, name in called if name == "draw"}
    assert drew & {"opaque", "sky", "two_d"} == {"opaque"}
    unused = tuple(f"ecsgl.{name}" for name in UNUSED if name != "systems.checking")
    assert not {module for module, _ in called if module.startswith(unused)}


SQUARE = [(-8, -8), (8, -8), (8, 8), (-8, 8)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: eg.Rectangle((16, 16)),
        lambda: eg.Sprite(eg.Texture(np.full((16, 16, 4), 255, np.uint8))),
        lambda: eg.Mesh(SQUARE, [(0, 1, 2), (0, 2, 3)]),  # No type says that it is 2D.
    ],
)
def test_a_feature_that_starts_late_rebuilds_nothing_else(app, make):
    app.world.spawn(eg.Mesh.sphere(), eg.Material("red", lit=False))
    app.step()
    before = {entry.source for entry in app.cache if entry.part == "geometry"}
    app.world.spawn(make(), eg.Tint("lime"))
    app.step()
    builds = app.stats.builds["geometry"]
    assert builds == sum(e.part == "geometry" and e.source not in before for e in app.cache)
    assert app.window.read()[16, 16].tolist() == [0, 255, 0, 255]
    assert app.window.read()[16, 25].tolist() == [255, 0, 0, 255]


def test_a_plugin_that_starts_late_takes_its_turn_in_that_very_stage(app):
    moved, seen = eg.Transform(), []

    def launch(world, dt):
        world.spawn(moved, eg.Velocity((60, 0, 0)))
        app.remove_system(launch)

    app.system(lambda world, dt: seen.append(moved.position.x), stage="simulate")
    app.system(launch, stage="simulate", order=-1)
    app.step()
    app.step()
    assert seen == pytest.approx([1, 2])
