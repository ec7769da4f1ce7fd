"""Each row of the table in docs/limits.md is enforced, at the figure that it states."""

import re
from contextlib import closing

import numpy as np
import pytest

import ecsgl as eg
from tests.support import ROOT, device_of, run_python

_LINES = (ROOT / "docs/limits.md").read_text().splitlines()
TABLE = dict([line[2:].split(" | ")[:2] for line in _LINES if line.startswith("| ")][2:])
SHEET = eg.Texture(np.zeros((1, 1), np.uint8))


def names(count, value):
    return {f"a{i}": value for i in range(count)}


def nested(depth):
    drawable = eg.Mesh.quad()
    for _ in range(depth):
        drawable = eg.Compound(drawable)
    return drawable.arrays()


def rigged(count):
    return eg.Mesh(np.eye(3), joints=np.zeros((3, count), int), weights=np.ones((3, count)))


def grouped(count):
    with closing(eg.World()) as world:
        for group in ["default", *names(count - 1, 0)]:
            world.spawn(eg.Collider("sphere", 1, group=group))
        eg.Physics(world).step(1 / 60)


def repeated(period):
    with eg.App(size=(4, 4), headless=True) as app:
        app.every(period, lambda: None)


# The row, the figure in it, a value just past that, and a use.
EDGES = [
    ("An emitter's particles", "1,000,000", 1_000_001, lambda n: eg.Emitter(n)),
    ("An emitter's particles", "16,000,000", 16_000_001, lambda n: eg.Emitter(1, lifetime=n)),
    ("Overlays on an entity", "6", 7, lambda n: eg.Overlays(*[eg.Overlay([0])] * n)),
    ("Clip planes of a material", "8", 9, lambda n: eg.Material(clip_planes=[np.eye(2, 3)] * n)),
    ("Colours along a palette's axis", "4,096", 4097, lambda n: eg.Palette(np.ones((n, 3)))),
    ("A label", "9,223,372,036,854,775,807", 2**63, lambda n: eg.Palette.labels({n: "red"})),
    (
        "A label",
        "-9,223,372,036,854,775,808",
        -(2**63) - 1,
        lambda n: eg.Palette.labels({n: "red"}),
    ),
    ("`shadow_size`; `softness`", "4,096", 4097, lambda n: eg.SpotLight(shadow_size=n)),
    ("`shadow_size`; `softness`", "16", 15, lambda n: eg.SpotLight(shadow_size=n)),
    ("`shadow_size`; `softness`", "16", 16.5, lambda n: eg.SpotLight(softness=n)),
    ("A shader's attributes", "10", 11, lambda n: eg.Shader(attributes=names(n, "float"))),
    ("A shader's attributes", "10", 11, lambda n: eg.Shader(varyings=names(n, "float"))),
    ("A shader's attributes", "64", 65, lambda n: eg.Shader(uniforms=names(n, 1.0))),
    ("A shader's attributes", "12", 13, lambda n: eg.Shader(samplers=list(names(n, 0)))),
    ("An `int` uniform", "16,777,216", 2**24 + 1, lambda n: eg.Shader(uniforms={"a": n})),
    ("Characters in a text", "100,000", 100_001, lambda n: eg.Text("x" * n)),
    ("`Camera2D.zoom`", "1e9", 1.1e9, lambda n: eg.Camera2D(zoom=n)),
    ("`Camera2D.zoom`", "1e-9", 9e-10, lambda n: eg.Camera2D(zoom=n)),
    ("Levels of a `Lod`", "8", 9, lambda n: eg.Lod(*[(eg.Mesh.quad(), n - i) for i in range(n)])),
    ("Drawables nested in one another", "64", 65, nested),
    ("A primitive's `segments`", "2,048", 2049, lambda n: eg.Mesh.cone(segments=n)),
    ("Joints that one vertex follows", "32", 33, rigged),
    ("Groups of colliders", "32", 33, grouped),
    ("The period of `app.every`", "0.001", 0.0009, repeated),
]


def drawing(app, *entities):
    for components in entities:
        app.world.spawn(*components)
    app.step()


def lit(app, count, **settings):
    drawing(app, [eg.Mesh.cube()], *[[eg.DirectionalLight(**settings)] for _ in range(count)])


def too_wide(app):
    return np.zeros((1, device_of(app).max_size + 1), np.uint8)


def morphing(app):
    device_of(app).max_size = 64  # A real device's limit takes 400 MB to pass.
    offsets = np.zeros((2048, 65, 3), np.float32)
    drawing(app, [eg.Mesh(np.zeros((2048, 3)), morph_positions=offsets)])


def long_shader(folder):
    (folder / "a.glsl").write_text(" " * (2**20 + 1))
    eg.Shader.load(folder / "a.glsl")


def annotated(app, rows):
    app.world.spawn(eg.Instances(np.zeros((rows, 3), np.float32)))
    app.window.annotations()


def headless(**options):
    eg.App(size=(4, 4), headless=True, **options).close()


# Those whose edge is left out, or is costly to reach: the row, the message, and a use past it.
PAST = [
    ("A picture saved", "1,073,741,824", lambda app, at: app.window.save(at / "a.png", size=32769)),
    ("Rows or columns of", "1,024", lambda app, _: app.window.grid(1025, 1)),
    ("`samples`", "at most 64", lambda *_: headless(samples=65)),
    ("`pixel_ratio`", "below 16", lambda *_: headless(pixel_ratio=16)),
    ("`device`", "device", lambda *_: headless(device=31)),
    ("A video's `fps`", "at most 1,?000", lambda app, tmp: app.record(tmp / "a.mp4", fps=1001)),
    ("A video's `fps`", "at most 50", lambda app, tmp: app.record(tmp / "a.gif", fps=51)),
    ("A window's side", "at most", lambda app, _: app.add_window(size=too_wide(app).shape)),
    ("Sensors in one", "4,096", lambda app, _: app.add_sensors(4097, size=(1, 1))),
    ("A `ClassLabel`", "2,147,483,647", lambda *_: eg.ClassLabel(2**31)),
    ("Entities and rows", "8,388,608", lambda app, _: annotated(app, 2**23)),
    ("Entities in one", "16,000,000", lambda app, _: app.world.spawn_batch(16_000_001)),
    ("Pairs of", "50,000,000", lambda *_: eg.Neighbors(np.zeros((11_000, 3))).pairs(1)),
    ("`point_size`", "below 1024", lambda *_: eg.Material(point_size=1024)),
    ("`point_size`", "below 1024", lambda *_: eg.Material(line_width=1024)),
    ("`point_size`", "below 1024", lambda *_: eg.Material(outline_width=1024)),
    ("Lights in one view", "[Ll]ights", lambda app, _: lit(app, 512)),
    ("Lights with shadows", "32", lambda app, _: lit(app, 33, shadows=True, shadow_size=16)),
    ("A shader's file", "a.glsl", lambda _, tmp: long_shader(tmp)),
    ("A text's `size`", "below 4096", lambda *_: eg.Text("a", 4096)),
    ("Vertices times", "at most 64", lambda app, _: morphing(app)),
    ("A `TileMap`", "at most", lambda app, _: drawing(app, [eg.TileMap(too_wide(app), SHEET, 1)])),
]
ELSEWHERE = {
    "OpenGL": "test_limits.py::test_an_older_opengl",
    "Thread": "test_app.py::test_another_thread_is_refused",
    "Process": "test_app.py::test_a_fork_is_refused",
    "A texture's side": "gpu/test_buffers.py::test_a_texture_too_large",
    "A volume's side": (
        "render/features/scientific/test_volumes.py::test_a_volume_past_the_devices_limit"
    ),
    "Entities at once": "gpu/test_limits.py::test_more_entities_than_the_least_buffer_texture",
    "Vertex inputs": "gpu/test_limits.py::test_too_many_vertex_inputs",
    "Numbers in one array": "gpu/test_limits.py::test_a_wireframe_past_the_least_buffer_texture",
    "The period of": "world/test_scripting.py::test_bad_input_is_refused_at_the_call",
    "A sound's": "plugins/test_audio.py::test_bad_input_is_refused",
    "GPU memory": "gpu/test_faults.py::test_a_lasting_want_of_memory",
    "Cells in a Tiled map": "formats/test_tiled.py::test_what_cannot_be_read_rightly",
    "Voxels in": "formats/test_neuro.py::test_a_header_that_claims_too_much",
    "What a GIFTI": "formats/test_neuro.py::test_gifti_data_past_the_limit",
    "glTF nodes": "formats/gltf/test_damage.py::test_nesting_has_a_limit",
    "Nodes, instances": "formats/gltf/test_damage.py::test_instances_have_a_limit",
    "The arrays that": "formats/gltf/test_damage.py::test_an_inconsistent_file_is_refused",
    "What a saved world": "world/saving/test_file.py::test_a_file_that_unpacks_too_far",
    "A glTF, GLB": "formats/test_obj.py::test_a_file_past_the_limit",
    "An exported GLB": "formats/gltf/test_export.py::test_a_file_past_the_limit",
    "Pixels in an image": "imaging/test_images.py::test_an_image_past_the_limit",
}


def row(start):
    (found,) = [what for what in TABLE if what.startswith(start)]
    return found


def test_every_limit_has_a_test():
    assert {row(start) for start, *_ in [*EDGES, *PAST, *ELSEWHERE.items()]} == TABLE.keys()
    for place in ELSEWHERE.values():
        file, name = place.split("::")
        assert f"def {name}" in (ROOT / "tests" / file).read_text()


@pytest.mark.parametrize(("start", "figure", "past", "use"), EDGES, ids=[e[0] for e in EDGES])
def test_a_limit_is_reached_and_not_passed(start, figure, past, use):
    assert figure in re.split(r",? |;", TABLE[row(start)])
    use(float(figure) if {"e", "."} & set(figure) else int(figure.replace(",", "")))
    with pytest.raises(eg.EcsglError):
        use(past)


@pytest.mark.parametrize(("start", "message", "use"), PAST, ids=[p[0] for p in PAST])
def test_passing_a_limit_is_refused_and_the_app_goes_on(app, tmp_path, start, message, use):
    with pytest.raises(eg.EcsglError, match=message):
        use(app, tmp_path)
    app.world.despawn(list(app.world))
    assert not app.window.read()[..., :3].any()


def test_an_older_opengl_is_refused():
    done = run_python(
        "-c", "import ecsgl; ecsgl.App(headless=True)", MESA_GL_VERSION_OVERRIDE="3.2"
    )
    assert "GraphicsError: No OpenGL 3.3 context" in done.stderr
