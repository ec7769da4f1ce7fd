"""A world with every kind of component, in calls that 0.1.0 has too.

The files in `pickles` hold `build()` as commit a08e060 pickled it, and name this module.
"""

from dataclasses import dataclass

import numpy as np

import ecsgl as eg

PIXELS = np.arange(4 * 4 * 4, dtype=np.uint8).reshape(4, 4, 4) * 4
VOXELS = np.arange(3 * 3 * 2 * 2, dtype=np.float32).reshape(3, 3, 2, 2)


@eg.component
class Unit:
    health: float = 100
    level: int = 1
    alive: bool = True
    cell: eg.Vec2 = (0, 0)
    heading: eg.Vec3 = (0, 0, -1)
    area: eg.Vec4 = (0, 0, 1, 1)
    aim: eg.Quat = (0, 0, 0, 1)
    team: eg.Color = "white"


@dataclass
class Inventory:
    items: list
    spare: object = None


class Pillar(eg.Drawable):
    def __init__(self, height):
        self.height = height

    def build(self, state):
        return eg.Mesh.cube((0.2, self.height, 0.2))


class Brass(eg.Material):
    metallic = 1


class Glow(eg.Light):
    glsl = "ambient = 0.1 * color;"


def scene():
    world = eg.World()
    world.despawn(world.spawn())

    def spawn(name, *components):
        place = len(list(world))
        if not any(isinstance(one, eg.Transform) for one in components):
            components += (eg.Transform((place % 5 * 1.5 - 3, place // 5 * 1.5 - 3, 0)),)
        return world.spawn(eg.Name(name), *components)

    texture = eg.Texture(PIXELS, filter="nearest", wrap="mirror")
    ball, cube = eg.Mesh.sphere(segments=6), eg.Mesh.cube(0.5)
    brass = Brass("gold", name="brass", textures={"color": texture})
    brass.clip_planes = [((0, 9, 0), (0, -1, 0))]
    brass.mappings["color"] = eg.UVMapping(scale=2)
    unit = Unit(73, 4, False, (1, 2), (1, 0, 0), (1, 2, 3, 4), (0, 1, 0, 0), "red")
    pose = eg.Transform((-3, -3, 0), (0, 90, 0), 1.5)
    hero = spawn("hero", pose, ball, brass, unit, eg.ClassLabel(7))
    spawn("hat", eg.Parent(hero), eg.Transform((0, 1, 0)), ball, eg.Tint("red"), eg.Layers("a"))
    moving = eg.Velocity((2, 0, 0), (0, 1, 0), 0.5), eg.FaceVelocity((1, 0, 0)), eg.Lifetime(9, 1)
    spawn("dart", cube, texture, *moving)
    rigs = eg.Follow(hero, (1, 2, 3), 0.5, True, (0, 0, 1)), eg.Orbit(hero, 3), eg.Fly(2, 0.5)
    lens = eg.Camera.from_intrinsics([[90, 0, 30], [0, 80, 20], [0, 0, 1]], near=2)
    effects = [eg.ToneMap("aces", 2), eg.FXAA(), eg.Effect("color.r = k;", uniforms={"k": 0.5})]
    model = eg.Camera2D((1, 2), 3), eg.Font.default(), *rigs, *effects
    spawn("bag", Inventory(["key", 3], model), lens, eg.Hidden())
    pillar = Pillar(1.2)
    pillar.bounds = (-1, -1, -1), (1, 1, 1)
    spawn("pillar", pillar)
    spawn("lod", eg.Lod((ball, 40), (cube, 0)))
    spawn("series", eg.Mesh.series([cube, eg.Mesh.cube()]), eg.ViewState(time=1))
    flag = eg.Mesh.quad()
    flag.update(faces=[(0, 1, 2), (2, 3, 0)], face_materials=[1, 0], colors=["pink"] * 4)
    flag.attributes["heat"] = [0.0, 0.3, 0.6, 1.0]
    spawn("flag", flag, eg.MaterialTable([brass, eg.Material("navy", name="cloth")]))
    inputs = {"level": 0.0, "health": 0.0}
    shader = eg.Shader(uniforms=inputs, fragment="color.rg = vec2(level, health);")
    fed = eg.Material(shader=shader, uniforms={"level": 0.25, "health": Unit.health})
    spawn("shaded", cube, fed, Unit(0.5))
    spawn("grass", cube, eg.Instances([(0, 0, 0), (0.6, 0, 0)], scales=0.5, colors="olivedrab"))
    spawn("sparks", eg.Mesh.cube(0.1), eg.Emitter(rate=100, seed=5, speed=(1, 4)))
    spawn("compound", eg.Compound(eg.Painted(eg.Mesh.cone(segments=6), eg.Material("red"))))
    spawn("lines", eg.DebugLines(2).axes())
    volume = eg.Volume(VOXELS, np.diag([0.3, 0.3, 0.3, 1]), palette=eg.Palette("magma", (0, 40)))
    spawn("scan", volume)
    spawn("section", eg.Slice(volume, plane=((0, 0, 0.1), (0, 0, 1))))
    layers = (
        eg.Overlay([[0.0, 1.0, 2.0, 3.0]] * 2, ["red", "blue"]),
        eg.Overlay([0, 1, 1, 2], eg.Palette.labels({1: "lime"}), mode="blend", rate=0.5),
        eg.Overlay(volume, mode="add", local=True),
        eg.Overlay(texture, mode="decal"),
    )
    spawn("painted", eg.Mesh.quad(), eg.Overlays(*layers))
    spawn("sun", eg.DirectionalLight((0, -1, -1), intensity=0.5))
    spawn("lamps", eg.PointLight("orange", 2, range=5), eg.SpotLight(angle=30), Glow("blue"))
    sky = eg.Environment(PIXELS, 0.3, sky=False), eg.HemisphereLight(), eg.AmbientLight("red", 0.1)
    spawn("air", eg.Fog("white", density=0.01), *sky)
    sprite = eg.Sprite(texture, (12, 10), sheet=(2, 2), frame=3, flip_x=True, anchor="top")
    spawn("sprite", sprite, eg.Flipbook(1, 2, 8, False), eg.Transform((-60, 0, 0)))
    spawn("score", eg.Text("Héllo", 12, font=eg.Font.default()), eg.Hud("top_left"))
    spawn("tag", eg.Rectangle((20, 4), radius=1), eg.Label(offset=(0, 9)), eg.Parent(hero))
    tiles = eg.TileMap([[0, 1], [2, -1]], texture, 2, flips=[[1, 0], [4, 0]])
    spawn("tiles", tiles, eg.Transform((60, 0, 0), scale=3))
    shapes = eg.Polyline([(0, 0), (9, 9), (20, 0)], 2), eg.Polygon([(0, 0), (-9, 0), (0, 9)])
    spawn("shapes", *shapes, eg.Circle(4, stroke=1), eg.Transform((55, 30, 0)))
    spawn("legend", eg.ColorBar(volume, (60, 4), text_size=6), eg.Hud("bottom_right"))
    arm = eg.Mesh.capsule(segments=6)
    upper = arm.positions[:, 1].clip(-0.5, 0.5) + 0.5
    arm.update(joints=[(0, 1)] * len(upper), weights=np.column_stack([1 - upper, upper]))
    arm.morph_positions = 0.3 * arm.normals[:, None]
    root = spawn("rig", eg.Transform((4.5, -2, 0)))
    elbow = spawn("elbow", eg.Transform(), eg.Parent(root), eg.MorphWeight(0.1))
    skin = eg.Skin([root, elbow], [np.eye(4)])
    spawn("arm", arm, skin, eg.Morph([elbow]), eg.Transform(), eg.Parent(root))
    turn = eg.Track(0, "rotation", [0, 2], [(0, 0, 0), (0, 0, 90)])
    clips = [eg.Clip("flex", [eg.Track(0, "weight", [0, 2], [0, 1])]), eg.Clip("turn", [turn])]
    world.add(root, animator := eg.Animator(clips, targets=[elbow]))
    animator.play("flex")
    world.animate(0.5)
    animator.play("turn", fade=1, speed=2)
    return world


def build():
    """The scene, after it has run for a while."""
    world = scene()
    with eg.App(world, size=(16, 12), headless=True) as app:  # For particles to be born.
        app.view.look_at((0, 0, 999), (0, 0, 1000))  # At nothing, which compiles less.
        for _ in range(4):
            app.step(1 / 60)
    assert world.get(world.find("score"), eg.Text).extent.x > 0
    return world
