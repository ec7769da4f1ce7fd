"""Every public constructor and setter takes what numpy users pass, and refuses the rest."""

import inspect
from contextlib import suppress

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.components.spatial.hierarchy import Each
from ecsgl.ecs.columns import Many

POINTS = [[0, 0, 0], [1, 0, 0], [0, 2, 0]]
FLAT = [[0, 0], [1, 0], [0, 1]]
SHADES = [[1, 0, 0.5], [0, 1, 0], [0, 0.25, 1]]
MATRIX = [[2, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
K = [[8, 0, 4], [0, 8, 2], [0, 0, 1]]
COLOR, POINT, UP, PLANE = (1, 0.5, 0.25), (1, 2, 0.5), (0, 0, 1), ((1, 0, 0), (0, 1, 0))
CUBE, SHEET = eg.Mesh.cube(), eg.Texture(np.zeros((2, 4, 3), np.uint8))
LAYER = eg.Overlay([0, 1, 2])
CLIP = eg.Clip("a", [eg.Track(0, "weight", [0, 1], [0, 1])])
LIGHT = {"color": COLOR, "intensity": 2}
SHADOWS = {"shadows": True, "shadow_size": 32, "softness": 2}
BEAMLESS = SHADOWS | {"shadows": False}
WEATHER = {"elevation": 10.0, "azimuth": 20.0, "haze": 0.5, "clouds": 0.5}
CLIPPED = {"near": 0.5, "far": 8}
INK = {"text_size": 8, "text_color": COLOR, "font": eg.Font.default()}
KEPT = {"state_memory": 2}
WIDGET = {"size": (4, 8), "anchor": (0.5, 1), "color": COLOR, "disabled": True}
CONTROL = WIDGET | {"focused": True, "text": "a"}
GLSL = {"vertex": "", "surface": "", "fragment": "", "common": ""}


class Row:
    """A good value for each keyword of a constructor. `later` are those only assigned."""

    def __init__(self, make, later=(), **given):
        self.make, self.given, self.later = make, given, dict(later)
        self.cls = getattr(make, "__self__", make)
        self.signature = str(inspect.signature(make))

    def build(self, **changes):
        given = self.given | changes
        starred = [name for name in given if f"(*{name}:" in self.signature]
        items = given.pop(starred[0]) if starred else ()
        made = self.make(*(items if np.iterable(items) else [items]), **given)
        if self.cls is eg.Animator and made.clips:
            made.play()  # Or it has no time to set.
        if self.cls is eg.UVMapping:  # It is checked on its way into a material.
            return eg.Material(mappings={"color": made}).mappings["color"]
        return made


# fmt: off
ROWS = [
    Row(eg.AmbientLight, **LIGHT, **BEAMLESS),
    Row(eg.AmbientLight2D, **LIGHT),
    Row(eg.Animator, {"paused": True, "speed": 2, "time": 0.5}, clips=[CLIP], targets=[1, 2]),
    Row(eg.AmbientOcclusion, strength=0.5),
    Row(eg.Billboard, upright=True, softness=0.5),
    Row(eg.Bloom, strength=0.5),
    Row(eg.Camera, {"height": 4, "projection": "orthographic"}, fov=30, aperture=1, focus=4,
        distortion=(0.5, 0, 0, 0), **CLIPPED),
    Row(eg.Button, **CONTROL, on_click=print),
    Row(eg.Camera.from_intrinsics, K=K, size=(8, 4), distortion=(0.5, 0, 0, 0), **CLIPPED),
    Row(eg.Camera.orthographic, height=4, **CLIPPED),
    Row(eg.Camera2D, position=(1, 2), zoom=2, rotation=30, snap=True, bounds=FLAT[:2]),
    Row(eg.Caption, **WIDGET, text="a", scale=2, align="left"),
    Row(eg.Circle, KEPT, radius=2, stroke=1),
    Row(eg.ClassLabel, value=3),
    Row(eg.Clip, name="a", tracks=[eg.Track(0, "weight", [0], [1])]),
    Row(eg.Color, items=(1, 0.5, 0, 1)),
    Row(eg.ColorBar, KEPT, source=eg.Palette(), size=(64, 8), title="a", text_size=8,
        text_color=COLOR, font=eg.Font.default(), ticks=[1, 2], format=".1f"),
    Row(eg.Axes, KEPT, box=POINTS[:2], titles=("a", "b", "c"), format=".1f", **INK),
    Row(eg.OrientationLetters, KEPT, letters="EWNS", **INK),
    Row(eg.RegionOutlines, KEPT, mesh=eg.Mesh.quad(), labels=[0, 1, 1, 2], color=COLOR, width=2,
        regions=[1], per="vertex", smooth=False),
    Row(eg.ScaleBar, KEPT, unit="m", length=2, anchor=(0.5, 1), **INK),
    Row(eg.Title, KEPT, text="a", **INK),
    Row(eg.Compound, KEPT, children=[CUBE]),
    Row(eg.Crop, size=(4, 8), offset=(1, 2), backdrop=True),
    Row(eg.DirectionalLight, direction=UP, angular_radius=2, **LIGHT, **SHADOWS),
    Row(eg.DebugLines, KEPT, width=2, planar=True),
    Row(eg.Drawable, KEPT),
    Row(eg.Effect, fragment="color.r = 1.0;", uniforms={}, textures={}, reads=["ids"]),
    Row(eg.Emitter, rate=8, lifetime=(1, 2), speed=2, direction=UP, spread=8, radius=1, drag=1,
        acceleration=POINT, color=COLOR, end_color=COLOR, size=2, end_size=1, seed=3, align=True,
        colors=SHADES, sizes=(1, 2, 0), angle=(0, 8), spin=2, sheet=(2, 4), fps=8),
    Row(eg.Environment, image=SHEET, sky=False, blur=0.5, **LIGHT, **BEAMLESS),
    Row(eg.EyeDome, strength=0.5, radius=2),
    Row(eg.FXAA),
    Row(eg.GLDrawable, KEPT),
    Row(eg.Pass),
    Row(eg.FaceVelocity, up=UP),
    Row(eg.Flipbook, count=4, first=1, fps=8, loop=False, time=0.5),
    Row(eg.Fly, speed=2, sensitivity=0.5),
    Row(eg.Fog, color=COLOR, density=0.5, start=1, end=8),
    Row(eg.Follow, entity=1, offset=POINT, lag=0.5, chase=True, up=UP, aim=POINT, clearance=1),
    Row(eg.Font, data=eg.Font.default()._data),
    Row(eg.Sky, **WEATHER, ground=COLOR, angular_radius=2.0, **LIGHT, **SHADOWS),
    Row(eg.HemisphereLight, BEAMLESS, ground=COLOR, **LIGHT),
    Row(eg.Hidden),
    Row(eg.InstanceRoot),
    Row(eg.Unsaved),
    Row(eg.Hud, anchor=(0.5, 1), window=True),
    Row(eg.Instances, positions=POINTS, rotations=[(0, 0, 1, 0)] * 3, scales=SHADES, colors=SHADES),
    Row(eg.Label, offset=(1, 2), occluded=True, fade=(2, 4), margin=0.5),
    Row(eg.Layers, names=["a"]),
    Row(eg.Light2D, **LIGHT, radius=8, angle=90),
    Row(eg.Lifetime, seconds=2, age=0.5),
    Row(eg.Light, **LIGHT, **BEAMLESS),
    Row(eg.Lod, KEPT, levels=[(CUBE, 8)]),
    Row(eg.Material, color=COLOR, name="a", lit=False, double_sided=True, casts_shadows=False,
        depth_offset=2, point_shape="round", line_shape="tube", world_size=2,
        metallic=0.5, roughness=0.5, emissive=COLOR, emissive_strength=2, normal_scale=2,
        occlusion_strength=0.5, alpha_mode="mask", alpha_cutoff=0.25, flat=True, wireframe=True,
        edges=COLOR, outline=COLOR, point_size=2, line_width=2, outline_width=4,
        clip_planes=[PLANE], shader=eg.Shader(), uniforms={}, textures={"color": SHEET},
        mappings={"color": eg.UVMapping()}, ior=2, specular=0.5, specular_color=COLOR,
        specular_color_strength=2, anisotropy=0.5, anisotropy_rotation=2, iridescence=0.5,
        iridescence_ior=2, iridescence_thickness=2, iridescence_thickness_min=2, transmission=0.5,
        thickness=2, attenuation_color=COLOR, attenuation_distance=2, sheen=COLOR,
        sheen_roughness=0.5, clearcoat=0.5, clearcoat_roughness=0.5, clearcoat_normal_scale=2),
    Row(eg.MaterialTable, materials=[eg.Material()]),
    Row(eg.Mesh, KEPT | {"steps": [CUBE]}, positions=POINTS, faces=[[0, 1, 2], [2, 1, 0]],
        normals=[UP] * 3, uvs=FLAT, uvs2=FLAT, colors=SHADES, tangents=[(1, 0, 0, 1)] * 3,
        attributes={"a": [1, 2, 3]}, face_materials=[0, 1], joints=FLAT, weights=[(0.5, 0.5)] * 3,
        morph_colors=[[(0.5, 0, 0, 0)] * 3] * 3, morph_uvs=[FLAT] * 3, morph_uvs2=[FLAT] * 3,
        **{f"morph_{name}": [POINTS] * 3 for name in ("positions", "normals", "tangents")}),
    Row(eg.Mesh.capsule, radius=1, height=4, segments=4),
    Row(eg.Mesh.cone, radius=1, height=4, segments=4),
    Row(eg.Mesh.cube, size=POINT),
    Row(eg.Mesh.cylinder, radius=1, height=4, segments=4),
    Row(eg.Mesh.plane, size=(1, 2), segments=(2, 3)),
    Row(eg.Mesh.polylines, lines=[POINTS], colors=SHADES, closed=True),
    Row(eg.Mesh.quad, size=2),
    Row(eg.Mesh.series, meshes=[CUBE]),
    Row(eg.Mesh.sphere, radius=1, segments=4),
    Row(eg.Mesh.torus, radius=2, tube=0.5, segments=8),
    Row(eg.Morph, targets=[1, 2]),
    Row(eg.MorphWeight, value=0.5),
    Row(eg.Name, text="a"),
    Row(eg.Neighbors, points=POINTS),
    Row(eg.Orbit, entity=1, speed=2),
    Row(eg.Overlay, KEPT, values=SHADES, palette="gray", mode="add", rate=0.5, local=True,
        per="face"),
    Row(eg.Overlays, layers=[LAYER]),
    Row(eg.Painted, KEPT, source=CUBE, material=eg.Material(), texture=SHEET,
        overlays=eg.Overlays(LAYER)),
    Row(eg.Palette, {"colors": SHADES, "names": {1: "a"}}, name="gray", range=(1, 2), centered=True,
        threshold=0.5, scale="linear"),
    Row(eg.PanZoom, min_zoom=0.5, max_zoom=2, left_button=False),
    Row(eg.Parallax, factor=(0.5, 1)),
    Row(eg.Parent, entity=1),
    Row(eg.Parent.many, entity=[1, 2]),
    Row(eg.PointLight, range=8, radius=1, **LIGHT, **SHADOWS),
    Row(eg.Polygon, KEPT, points=[(-4, -4), (8, 0), (0, 8)], holes=[FLAT]),
    Row(eg.Polyline, KEPT, points=FLAT, width=2, closed=True),
    Row(eg.ProgressBar, **WIDGET, value=2, range=(1, 4)),
    Row(eg.Quat, items=(0, 0, 1, 0)),
    Row(eg.Quat.from_axis, axis=UP, degrees=30),
    Row(eg.Quat.from_euler, x=1, y=2, z=3),
    Row(eg.Quat.looking, direction=POINT, up=UP),
    Row(eg.Rectangle, KEPT, size=(4, 8), radius=1, stroke=1),
    Row(eg.Shader, attributes={"a": "float"}, uniforms={"b": 1.0}, samplers=["c"],
        varyings={"d": "float"}, reach=1, **GLSL),
    Row(eg.Skin, joints=[1, 2], inverse_binds=[MATRIX] * 2),
    Row(eg.Slice, KEPT, source=CUBE, plane=PLANE),
    Row(eg.Sound, samples=[0.5, 0, -0.25], rate=8000),
    Row(eg.Speaker, sound=eg.Sound([0.5]), volume=2, pitch=2, loop=False, paused=True, near=2,
        far=8, planar=True),
    Row(eg.SpotLight, direction=UP, angle=30, inner_angle=8, range=8, radius=1, **LIGHT, **SHADOWS),
    Row(eg.Slider, **CONTROL, value=2, range=(1, 4), step=1, format="{}", on_change=print),
    Row(eg.Sprite, texture=SHEET, size=(4, 8), anchor=(0.5, 1), flip_x=True, flip_y=True,
        region=(0, 0, 2, 2), sheet=(2, 1), frame=1, border=(1, 0, 1, 0)),
    Row(eg.Sprite.many, texture=SHEET, size=FLAT, frame=[0, 1, 0], flip_x=[True, False, True]),
    Row(eg.Stack, **WIDGET, direction="row", columns=2, align="end", gap=2, padding=4, panel=True,
        scroll=8),
    Row(eg.Text, KEPT, text="a", size=8, font=eg.Font.default(), width=64, align="right",
        line_spacing=2, anchor=(0.5, 1), offset=(1, 2)),
    Row(eg.TextField, **CONTROL, placeholder="b", max_length=8, on_change=print,
        on_submit=print),
    Row(eg.Texture, pixels=[SHADES] * 2, filter="nearest", wrap="clamp", anisotropy=4),
    Row(eg.Texture.puff, ragged=0.5, sheet=(2, 1), side=4, seed=1),
    Row(eg.Tile, type="a", properties={"b": 1}, shapes=[eg.TileShape(FLAT)], frames=[(0, 0.5)],
        region=(0, 0, 2, 1), size=(1, 2), offset=(1, 2), rotation=30),
    Row(eg.TileGrid, size=(4, 2), kind="hexagonal", stagger="even_rows", side=1, order="left-up"),
    Row(eg.TileMap, KEPT, indices=FLAT, sheet=SHEET, tile_size=(2, 1), flips=FLAT,
        tiles={0: eg.Tile()}, grid=eg.TileGrid(2)),
    Row(eg.TileShape, points=FLAT, kind="polyline", name="a", type="b", properties={"c": 1}),
    Row(eg.Theme, panel=COLOR, control=COLOR, accent=COLOR, text=COLOR, text_size=8, radius=2,
        font=eg.Font.default(), gap=2, padding=4, panel_image=SHEET, button_image=SHEET, border=2),
    Row(eg.Tint, {"alpha": 0.5}, color=COLOR),
    Row(eg.Tint.many, color=SHADES),
    Row(eg.Toggle, **CONTROL, value=True, on_change=print),
    Row(eg.ToneMap, curve="neutral", exposure=2),
    Row(eg.Track, target=1, field="position", times=[0, 1, 2], values=POINTS, interpolation="step",
        rest=POINT),
    Row(eg.Transform, {"x": 1, "y": 2, "z": 0.5, "matrix": np.diag([2.0, 1, 1, 1])},
        position=POINT, rotation=(0, 0, 90), scale=2),
    Row(eg.Transform.many, position=POINTS, rotation=POINTS, scale=SHADES),
    Row(eg.UVMapping, offset=(1, 2), rotation=30, scale=2, second=True),
    Row(eg.RigidBody, kind="fixed", mass=2, velocity=POINT, angular_velocity=POINT, force=POINT,
        torque=POINT, angular_impulse=POINT, drag=1, angular_drag=1, gravity_scale=2, upright=True,
        bullet=True),
    Row(eg.Character, walk=POINT, rise=2, grounded=True, velocity=POINT, max_slope=30, max_step=0.5,
        mass=2, gravity_scale=2, dropping=True),
    Row(eg.Collider, shape="box", size=(1, 2), center=POINT, mesh=CUBE, friction=1, bounce=0.5,
        trigger=True, one_way=True, group="a", ignores=["b"], only=["c"]),
    Row(eg.Hinge, other=1, anchor=POINT, axis=UP, limits=(0, 90), speed=2, torque=2),
    Row(eg.Spring, other=1, anchor=POINT, other_anchor=POINT, length=2, stiffness=2, damping=2),
    Row(eg.Vec2, items=(1, 2)),
    Row(eg.Vec3, items=POINT),
    Row(eg.Vec4, items=(1, 2, 3, 4)),
    Row(eg.Velocity, value=POINT, acceleration=POINT, drag=0.5),
    Row(eg.ViewState, mode="slice", time=2, plane=PLANE),
    Row(eg.Volume, KEPT, voxels=[SHADES] * 2, affine=MATRIX, palette="magma", filter="nearest",
        rendering="maximum", density=0.5, level=0.5, rgb=False, anatomical=True),
    Row(eg.YSort, offset=2),
]
# fmt: on
APP = {"size": (8, 4), "samples": 1, "background": COLOR, "gpu_budget": 2**20, "title": "a"}
APP |= {"fixed_rate": 30, "pixel_ratio": 2, "headless": True}
# What an app hands out, and a good value for each of its setters.
# fmt: off
LIVE = {
    eg.App: (lambda app: app, {"show_stats": True, "stats_key": "tab", "inspector": True,
        "inspected": None}),
    eg.Window: (lambda app: app.window,
        {"size": (8, 4), "background": COLOR, "title": "a", "minimized": False, "vsync": False,
         "fullscreen": True, "icon": SHEET, "cursor": "hand"}),
    eg.View: (lambda app: app.view,
        {"background": COLOR, "camera": eg.Camera(), "camera2d": eg.Camera2D(), "layers": ["a"],
         "effects": [eg.FXAA()], "extrinsics": np.eye(4).tolist(), "intrinsics": K, "orbit": False,
         "refine": 4, "state": eg.ViewState(), "target": POINT, "viewport": (0, 0, 0.5, 1),
         "resolution": (4, 2), "scaling": "fit", "title": "a"}),
    eg.Panel: (lambda app: app.panel("A"), {"shown": False, "position": (1, 2), "size": (8, 4)}),
    eg.Audio: (lambda app: app.audio, {"volume": 0.5, "listener": None, "live": False}),
    eg.Physics: (lambda app: app.physics, {"gravity": POINT, "gravity_2d": (1, 2), "debug": False}),
    eg.ResourceCache: (lambda app: app.cache, {"budget": 2**20, "state_memory": 2}),
}
# fmt: on
MADE_BY_ECSGL = {
    eg.Annotation,
    *(eg.Arrays, eg.Hit, eg.RayHit, eg.Level, eg.Model, eg.Recording, eg.Sensors),
    eg.Snapshot,
    *(eg.Timer, eg.Voice),
    *(eg.Changed, eg.Clicked, eg.FilesDropped, eg.MaterialChanged, eg.MaterialReplaced),
    *(eg.GamepadPlugged, eg.InputEvent),
    *(eg.TiledLayer, eg.TiledObject, eg.TiledTile),
    *(eg.Collision, eg.ColliderHit),
    *(eg.EcsglError, eg.ShaderWarning),
}
CHECKED_ELSEWHERE = {eg.MujocoScene}  # In tests/plugins/test_mujoco.py.
CHECKED_ELSEWHERE |= {eg.World, eg.Beam}  # One takes a name; the other is a light's own answer.
NEVER = [object(), 1j, np.array([1j, 2, 3]), [[1, [2]], [3]], [object()] * 3, {1j: object()}]
SELDOM = [None, "junk", b"1", "", -1, 0, np.nan, np.inf, 1e300, 10**400, [], [[]], np.zeros((0, 3))]
SELDOM += [[np.nan] * 3, [10**400] * 3, [1e300] * 2, [1e300] * 3, np.ones((2,) * 5), [None, None]]
SELDOM += [np.array(["a", "b"]), np.array(None), np.datetime64("2020"), {"a": None}, {0.5}]


def spellings(value):
    """The same numbers, as numpy users hold them."""
    if isinstance(value, str):
        return [np.str_(value)]
    with suppress(ValueError, TypeError):
        plain = np.array(value)
        if plain.dtype.kind == "b":
            return [plain[()]]
        if plain.dtype.kind in "if":
            forms = [plain.astype(kind) for kind in (plain.dtype, "f8", "f4", ">f8")]
            forms += [plain.astype("u4")] if plain.dtype.kind == "i" and plain.min() >= 0 else []
            if not plain.ndim:
                return [form[()] for form in forms] + forms[:1]
            view, frozen = plain.repeat(2, -1)[..., ::2], np.broadcast_to(plain, plain.shape)
            return [*forms, plain.copy("F"), view, frozen, plain.tolist(), list(plain)]
    return []


def content(thing):
    """All that an object holds, in a form that compares."""
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    if isinstance(thing, tuple | list):
        return [content(item) for item in thing]
    if isinstance(thing, dict):
        return {key: content(item) for key, item in thing.items()}
    if isinstance(thing, eg.Mesh):
        return [content(dict(part.arrays)) for mesh in thing.meshes() for part in mesh.parts]
    if isinstance(thing, eg.Track | eg.Camera | Many | Each):
        return content(vars(thing))
    return thing if isinstance(thing, float | int | str | None) else type(thing)


def setters(cls):
    members = {name: inspect.getattr_static(cls, name) for name in dir(cls) if name[0] != "_"}
    return {n for n, m in members.items() if getattr(m, "fset", None) or hasattr(m, "default")}


def check(label, good, use):
    """`use` passes a value on, and returns what was kept of it."""
    expected = content(use(good))
    for value in spellings(good):
        kept = use(value)
        if isinstance(value, np.ndarray) and value.flags.writeable:
            value[...] = 7
        assert content(kept) == expected, f"{label} = {value!r}"
    for value in NEVER:
        with suppress(eg.EcsglError):
            use(value)
            pytest.fail(f"{label} took {value!r}")
    for value in SELDOM:
        with suppress(eg.EcsglError):
            use(value)


def check_setter(label, name, good, make):
    def assign(value):
        before = content(getattr(thing := make(), name))
        try:
            setattr(thing, name, value)
        except eg.EcsglError:
            assert content(getattr(thing, name)) == before, f"{label} lost its value"
            raise
        return getattr(thing, name)

    check(f"{label}.{name}", good, assign)


def test_no_public_class_or_setter_is_left_out():
    public = {one for name in eg.__all__ if isinstance(one := getattr(eg, name), type)}
    tested = {row.cls: {*row.given, *row.later} for row in ROWS if row.make is row.cls}
    tested |= {cls: set(values) for cls, (_, values) in LIVE.items()}
    assert public == tested.keys() | MADE_BY_ECSGL | CHECKED_ELSEWHERE
    left_out = {cls: setters(cls) - names - {"bounds"} for cls, names in tested.items()}
    assert not {cls: names for cls, names in left_out.items() if names}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.cls.__name__}.{row.make.__name__}")
def test_constructors_and_setters(row):
    for name, good in row.given.items():

        def construct(value, name=name):
            return getattr(made := row.build(**{name: value}), name, made)

        check(f"{row.make.__name__}({name})", good, construct)
    for name, good in (row.given | row.later).items():
        if row.make is row.cls and name in setters(row.cls):
            check_setter(row.cls.__name__, name, good, row.build)


@pytest.mark.parametrize("cls", LIVE)
def test_the_setters_of_what_an_app_hands_out(app, cls):
    get, values = LIVE[cls]
    for name, good in values.items():
        check_setter(cls.__name__, name, good, lambda: get(app))


def test_an_app(make_app):
    given = {name: spellings(good)[-1] for name, good in APP.items()}
    assert make_app(**given).window.read()[0, 0].tolist() == pytest.approx(
        [255, 128, 64, 255], abs=1
    )
    for name in APP:
        for value in NEVER:
            with pytest.raises(eg.EcsglError):
                make_app(**{name: value})


def test_words_or_ends_in_the_wrong_order_are_told_so(app):
    with pytest.raises(eg.EcsglError, match="Did you mean 'mouse_left'"):
        app.input.press("left_mouse")
    with pytest.raises(eg.EcsglError, match=r"Swap the two in \(2, 1\)"):
        eg.Emitter(lifetime=(2, 1))
