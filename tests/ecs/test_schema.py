"""One schema: it is complete for every public component, typed, and tracked when read."""

import enum
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field
from typing import Annotated, ClassVar, Literal

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.components.animation.clips import Curves
from ecsgl.components.spatial.hierarchy import ValueComponent
from ecsgl.core import checks
from ecsgl.core.schema import Attribute, Domain, Entity, field_values, rebuild, renumbered, schema
from ecsgl.core.signals import Derived, never
from ecsgl.ecs.columns import Column
from ecsgl.ecs.parts import Part
from ecsgl.ecs.steps import Steps
from ecsgl.ecs.tracked import Setting, Tracked
from tests.world import every_component

PUBLIC = [
    cls
    for cls in (getattr(eg, name) for name in eg.__all__)
    if isinstance(cls, type)
    and issubclass(
        cls, Column | Tracked | ValueComponent | eg.Clip | eg.Track | eg.Font | eg.UVMapping
    )
    and cls not in (eg.Drawable, eg.GLDrawable, eg.Light, eg.Pass)  # They are only subclassed.
]
USERS = [
    getattr(every_component, name) for name in ("Unit", "Inventory", "Pillar", "Glow", "Brass")
]


@pytest.fixture(scope="module")
def samples():
    """Each component of the world with everything, and each asset that those hold."""
    world = every_component.scene()
    found = [one for e in world for one in world.store.components_at(world.store.slot_of[e])]
    found += [eg.Palette([["red", "blue"], ["lime", "white"]]), eg.Palette.labels({2**40: "red"})]
    found += [eg.Mesh([(0, 0, 0)], normals=[(0, 1, 0)]), eg.Material(), eg.Camera.orthographic(3)]
    found += [eg.Unsaved(), eg.InstanceRoot(), eg.Camera(distortion=(0.1, 0, 0, 0))]
    (emitter := eg.Emitter(10)).burst(3)
    orphan = eg.Material(shader=eg.Shader(samplers=["ramp"]), textures={"ramp": eg.Texture([[1]])})
    orphan.shader = None
    tiles, grid = {0: eg.Tile("wall", {"hp": 3})}, eg.TileGrid(2, "hexagonal", side=1)
    found += [eg.TileMap([[0]], eg.Texture([[1]]), 1, tiles=tiles, grid=grid), eg.PanZoom(2)]
    found += [eg.Parallax(0.5), eg.YSort(2), eg.Light2D("red"), eg.AmbientLight2D("navy")]
    found += [eg.Bloom(0.5), eg.Effect("color.r = 1.0;", reads=["ids"])]
    found += [eg.Sky(5, 60, haze=1), eg.AmbientOcclusion(2), eg.EyeDome(2, 3)]
    found += [orphan, emitter, eg.Track(0, "scale", [0], np.eye(3), "cubic", rest=2)]
    found += [eg.Crop((4, 0)), eg.Billboard(True, 2), eg.Label(occluded=True, fade=(1, 2))]
    found += [eg.Emitter(colors=["red", "blue"], sizes={0.5: 1, 1: 0}, size=(1, 2), sheet=2)]
    found += [eg.Speaker(eg.Sound([0.5, 0], 8000), far=9)]
    found += [eg.Axes([(0, 0, 0), (1, 2, 3)]), eg.ScaleBar("mm"), eg.OrientationLetters("EWNS")]
    found += [eg.Title("a"), eg.RegionOutlines(eg.Mesh.quad(), [0, 1, 1, 2], regions=[1])]
    found += [
        eg.ColorBar(eg.Palette.labels(["red"], ["a"]), ticks={0: "b"}),
        eg.Palette(scale="log"),
    ]
    found += [eg.RigidBody("kinematic", 2), eg.Character((1, 0)), eg.Collider("box", 2, only="a")]
    found += [eg.Hinge(1, limits=(0, 9)), eg.Spring(length=2)]
    found += [eg.Button("a"), eg.Caption("a"), eg.ProgressBar(0.5), eg.Slider(2, (1, 3))]
    found += [eg.Stack("row"), eg.TextField("a"), eg.Theme(accent="red"), eg.Toggle("a", True)]
    for one in found:
        if isinstance(one, (*PUBLIC, *USERS)):
            found += [*field_values(one).values()]
        elif isinstance(one, tuple | dict):
            found.extend(one.values() if isinstance(one, dict) else one)
    yield found
    world.close()


def content(value):
    """What it holds, found without the schema."""
    if isinstance(value, Column):
        return value._read_cells()
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.astype(float).round(12).tobytes()
    if isinstance(value, Part):
        return content(value.defining())
    if isinstance(value, Mapping):
        return {key: content(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [content(item) for item in value]
    if isinstance(value, eg.Animator):  # It keeps times by the clock of its world.
        return value.clips, value.targets, value.playing(), value.speed, value.paused
    if isinstance(value, Tracked):
        cls = type(value)
        settings = [k for k in dir(cls) if isinstance(getattr(cls, k), Setting | Attribute)]
        state = value.__getstate__() | {name: getattr(value, name) for name in settings}
        return content({k: v for k, v in state.items() if k not in IDLE and not is_empty(v)})
    if isinstance(value, Steps):
        return content(value.__getstate__())
    own = isinstance(value, (ValueComponent, Curves, eg.Clip, eg.Track, *USERS))
    return content(vars(value)) if own else value


IDLE = ("revision", "may_be_large")


def is_empty(value):
    return value is None or (isinstance(value, Mapping) and not value)


def each(classes):
    return pytest.mark.parametrize("cls", classes, ids=lambda cls: cls.__name__)


@each(PUBLIC + USERS)
def test_an_instance_rebuilt_from_its_fields_equals_it(cls, samples):
    instances = [one for one in samples if type(one) is cls]
    assert instances, "Add one to `samples`."
    for one in instances:
        twin = rebuild(cls, field_values(one))
        assert type(twin) is cls
        assert content(twin) == content(one)
        assert repr(twin) == repr(one) or cls.__repr__ is object.__repr__


@each(PUBLIC + USERS)
def test_values_are_of_their_declared_types(cls, samples):
    for one in (one for one in samples if type(one) is cls):
        for name, value in field_values(one).items():
            domain = schema(one)[name].domain
            assert value is None or isinstance(value, domain.type), name


@each([cls for cls in PUBLIC + USERS if issubclass(cls, Tracked)])
def test_reading_any_field_of_an_asset_is_a_dependency(cls, samples):
    asset = next(one for one in samples if type(one) is cls)
    for name in (name for name in schema(asset) if name not in ("_owed", "_burst")):
        reader = Derived(lambda name=name: repr(getattr(asset, name)) and None, never)
        reader.get()
        asset._changed("data")
        assert reader.stale, name


def test_a_default_of_a_users_class_is_a_dependency_before_it_is_assigned():
    class Post(eg.Drawable):
        height = 1

    post = Post()
    height = Derived(lambda: post.height)
    assert height.get() == 1
    post.height = 2
    assert height.get() == 2


@pytest.mark.parametrize(
    ("cls", "name", "domain", "default"),
    [
        (eg.Camera, "fov", Domain(float, low=0, high=180, strict=True), 45),
        (eg.Material, "roughness", Domain(float, optional=True, low=0, high=1), None),
        (eg.Material, "color", Domain(eg.Color), (1, 1, 1, 1)),
        (eg.Material, "textures", Domain(dict, item=Domain(eg.Texture)), {}),
        (eg.Volume, "filter", Domain(str, choices=("linear", "nearest")), "linear"),
        (eg.Volume, "voxels", Domain(np.ndarray), MISSING),
        (eg.Circle, "radius", Domain(float, low=0), MISSING),
        (eg.Transform, "scale", Domain(eg.Vec3), (1, 1, 1)),
        (eg.Lifetime, "seconds", Domain(float, low=0), 1),
        (eg.Sprite, "texture", Domain(eg.Texture), MISSING),
        (eg.Hud, "anchor", Domain(eg.Vec2), (0.5, 0.5)),
        (every_component.Unit, "level", Domain(int, low=-(2**63), high=2**63 - 1), 1),
    ],
)
def test_a_field_has_its_type_range_and_default(cls, name, domain, default):
    info = schema(cls)[name]
    assert (info.domain, info.default, info.writable) == (domain, default, cls is not eg.Hud)


def test_the_alias_of_a_type_statement_stands_for_its_value():
    class Alias:  # As `type Name = value` makes, from Python 3.12 on.
        def __init__(self, value):
            self.__value__ = value

    tree = Alias(None)
    tree.__value__ = list[tree]

    class Plain:
        friend: Alias(Alias(Entity))
        branches: tree

    @eg.component
    class Packed:
        speed: Alias(float) = 2

    assert schema(Plain)["friend"].domain.entity
    assert schema(Plain)["branches"].domain == Domain(list, item=Domain())
    assert schema(Packed)["speed"].domain.type is float


def test_references_to_entities_are_marked():
    marked = {
        f"{cls.__name__}.{name}"
        for cls in PUBLIC
        for name, info in schema(cls).items()
        if (info.domain.item or info.domain).entity
    }
    singles = {"Parent.entity", "Follow.entity", "Orbit.entity", "Hinge.other", "Spring.other"}
    assert marked == singles | {"Skin.joints", "Morph.targets", "Animator.targets"}
    assert renumbered(eg.Parent(1), {1: 7}) == eg.Parent(7)


Mood = enum.Enum("Mood", "calm angry")


@dataclass
class Squad:
    most: ClassVar[int] = 9
    leader: Entity | None = None
    members: list[Entity] = field(default_factory=list)
    order: Literal["hold", "march"] = "hold"
    mood: Mood = Mood.calm
    morale: Annotated[float, checks.fraction] = 1.0
    base: "Unknown" = 3  # noqa: F821


def test_a_dataclass_is_described_by_its_annotations():
    entity = Domain(int, low=0, entity=True)
    assert {name: info.domain for name, info in schema(Squad).items()} == {
        "leader": Domain(int, optional=True, low=0, entity=True),
        "members": Domain(list, item=entity),
        "order": Domain(str, choices=("hold", "march")),
        "mood": Domain(Mood, choices=(Mood.calm, Mood.angry)),
        "morale": Domain(float, low=0, high=1),
        "base": Domain(),
    }
    assert renumbered(Squad(1, [2, 3]), {1: 4, 2: 5, 3: 6}) == Squad(4, [5, 6])
    assert rebuild(Squad, {"order": "march"}) == Squad(order="march")


@pytest.mark.parametrize(
    ("cls", "values", "message"),
    [
        (eg.Fog, {"densty": 1}, "Did you mean 'density'"),
        (eg.Fog, {"density": -1}, "Fog.density must be"),
        (eg.Parent, {"entity": "a"}, "Parent.entity must be"),
        (eg.Tint, {"color": "nocolor"}, "nocolor"),
    ],
)
def test_rebuilding_checks(cls, values, message):
    with pytest.raises(eg.EcsglError, match=message):
        rebuild(cls, values)


def test_an_asset_shows_the_fields_that_are_set():
    assert repr(eg.Fog(density=0.5, end=9)) == "Fog(density=0.5, end=9.0)"
    assert repr(every_component.Pillar(2)) == "Pillar(height=2)"
