"""A third-person game: beat the goblins and light three beacons. It needs the extra "physics".

    python examples/quest.py

W, A, S and D or the left stick run, and the mouse or the right stick looks. A click, F or X
strikes, space or A jumps, and Escape or Start pauses. All of its art and sound is made here.
"""

from pathlib import Path

import numpy as np

import ecsgl as eg

SAVE = Path("quest.ecsgl")
START, BEACONS = 120, (55, -25, -110)  # Places along the trail, by their z.
SWING, BLOW, REACH = 0.5, 0.2, 2.4  # A strike's seconds, when in them it lands, and how far.


def trail(z):
    return 24 * np.sin(z / 41) + 7 * np.sin(z / 19)


def height(x, z):
    """Hills, a valley for the trail, and cliffs all round."""
    hills = 9 * np.sin(x / 31 + 1) * np.cos(z / 43) + 3 * np.sin(x / 13 + z / 17) + 10
    valley = 1 - np.exp(-(((x - trail(z)) / 34) ** 2))
    cliffs = (np.maximum(abs(x), abs(z)) - 215).clip(0) ** 2 / 22
    return 4 * np.sin(z / 27 - 2.2) + hills * valley + cliffs


def ground(x, z, above=0.0):
    return np.stack(np.broadcast_arrays(x, height(x, z) + above, z), axis=-1)


def beside(z, aside=0.0, above=0.0):
    return ground(trail(z) + aside, z, above)


def clearing(x, z):
    """How far points are from the trail, or from the yard of a beacon."""
    yards = [np.hypot(x - trail(at), z - at) - 7 for at in BEACONS]
    return np.min([abs(x - trail(z)), *yards], axis=0)


def part(mesh, color, position=(0, 0, 0), **pose):
    mesh = mesh.transformed(position=position, **pose)
    mesh.colors = [color] * len(mesh.positions)
    return mesh


def ball(radius):
    return eg.Mesh.sphere(radius, 12)


def sounds(rng):
    t = np.arange(4 * 22050) / 22050
    hiss = np.convolve(rng.normal(size=len(t)), np.hanning(12) / 6, "same")

    def bells(pitches, gap):
        ages = (t - gap * np.arange(len(pitches))[:, None]) % 4
        turns = 2 * np.pi * 220 * 2 ** (np.array(pitches)[:, None] / 12) * ages
        return 0.15 * ((np.sin(turns) + 0.3 * np.sin(2 * turns)) * np.exp(-3 * ages)).sum(axis=0)

    waves = {
        "music": bells([-12, 0, 3, 7, -16, 0, 3, 8], 0.5),
        "chime": bells([12, 16, 19, 24], 0.12)[:44100],
        "swish": (0.4 * hiss * np.sin(np.pi * t / 0.25) ** 2)[:5500],
        "thud": (0.6 * (np.sin(700 * t**0.8) + hiss) * np.exp(-22 * t))[:5500],
        "fire": 0.04 * hiss + 0.4 * hiss * (rng.random(len(t) // 50) > 0.99).repeat(50),
    }
    return {name: eg.Sound(wave.clip(-1, 1), 22050) for name, wave in waves.items()}


# Each joint's parent, and its place at rest.
JOINTS = {
    "hips": (None, (0, 0.85, 0)),
    "chest": ("hips", (0, 1.1, 0)),
    "left arm": ("chest", (-0.3, 1.38, 0)),
    "right arm": ("chest", (0.3, 1.38, 0)),
    "left leg": ("hips", (-0.13, 0.85, 0)),
    "right leg": ("hips", (0.13, 0.85, 0)),
    "left knee": ("left leg", (-0.13, 0.45, 0)),
    "right knee": ("right leg", (0.13, 0.45, 0)),
}
NUMBER = {name: number for number, name in enumerate(JOINTS)}


def figure(skin, cloth, *extras):
    """A skinned body that faces -Z. Each piece bends from one joint to another about a height."""
    pieces = [
        (part(eg.Mesh.capsule(0.25, 0.8, 12), cloth, (0, 1.13, 0)), "chest", "hips", 1.05),
        (part(eg.Mesh.cylinder(0.265, 0.09, 12), "#3a2616", (0, 0.98, 0)), "hips", "hips", 0),
        *[(head, "chest", "chest", 0) for head in (part(ball(0.2), skin, (0, 1.68, 0)), *extras)],
    ]
    for side, x in (("left", -1), ("right", 1)):
        arm, leg, knee = (f"{side} {limb}" for limb in ("arm", "leg", "knee"))
        pieces += [
            (part(eg.Mesh.capsule(0.085, 0.6, 8), cloth, (0.33 * x, 1.17, 0)), arm, arm, 0),
            (part(ball(0.09), skin, (0.33 * x, 0.85, 0)), arm, arm, 0),
            (part(eg.Mesh.capsule(0.11, 0.52, 8), "#5a4a3c", (0.13 * x, 0.62, 0)), leg, knee, 0.42),
            (part(eg.Mesh.capsule(0.1, 0.5, 8), "#3a2616", (0.13 * x, 0.27, 0)), leg, knee, 0.48),
            (
                part(ball(0.1), "#3a2616", (0.13 * x, 0.07, -0.06), scale=(1, 0.7, 1.7)),
                knee,
                knee,
                0,
            ),
        ]
    for mesh, upper, lower, y in pieces:
        share = (0.5 + 5 * (mesh.positions[:, 1] - y)).clip(0, 1)
        joints = [(NUMBER[upper], NUMBER[lower])] * len(share)
        mesh.update(joints=joints, weights=np.column_stack([share, 1 - share]))
    return eg.Mesh.merge([mesh for mesh, *_ in pieces])


def clip(name, seconds, **turns):
    """Evenly spaced keys for each joint: degrees about X, or about all three axes."""
    tracks = []
    for joint, keys in turns.items():
        angles = [key if isinstance(key, tuple) else (key, 0, 0) for key in keys]
        times, number = np.linspace(0, seconds, len(keys)), NUMBER[joint.replace("_", " ")]
        tracks.append(eg.Track(number, "rotation", times, angles, rest=(0, 0, 0)))
    return eg.Clip(name, tracks)


STRIDE = {
    "left_leg": [45, 5, -35, 15, 45],
    "right_leg": [-35, 15, 45, 5, -35],
    "left_knee": [-15, -15, -40, -95, -15],
    "right_knee": [-40, -95, -15, -15, -40],
}
TWIST = [(0, 0, 0), (8, -40, 0), (-20, 35, 0), (-12, 25, 0), (0, 0, 0)]
CLIPS = [
    clip("stand", 2.4, chest=[0, -5, 0], left_arm=[0, 8, 0], right_arm=[25, 32, 25]),
    clip("run", 0.55, chest=[-14, -14], left_arm=[-40, 45, -40], right_arm=[55, 0, 55], **STRIDE),
    clip("strike", SWING, chest=TWIST, right_arm=[30, 165, 20, -10, 30], left_leg=[0, 25, 0]),
    clip("fall", 0.5, hips=[0, 30, 85], left_arm=[0, 150], right_arm=[0, 130]),
]


@eg.component
class Fighter:
    health: float = 3
    swing: float = 9  # Seconds since the latest strike began.
    facing: eg.Vec3 = (0, 0, -1)
    home: eg.Vec3 = (0, 0, 0)


@eg.component
class Goblin:
    bar: int = 0


@eg.component
class Beacon:
    lit: bool = False


@eg.component
class Flicker:
    intensity: float = 14
    phase: float = 0


class Land:
    """All that play leaves as it is, and so no save holds."""

    def __init__(self, world, rng):
        self.world, self.rng, self.root = world, rng, eg.Parent(world.spawn(eg.Unsaved()))
        self.puff = eg.Mesh.quad(), eg.Texture.puff(sheet=4), eg.Billboard()
        self.glow = eg.Material(lit=False, alpha_mode="additive")
        self.add(eg.Sky(elevation=-28, azimuth=170, clouds=0.25, intensity=4))
        self.add(eg.HemisphereLight("#8aa4e8", "#4a5468", 0.3))
        self.add(eg.Fog("#1e2c4e", density=0.009, start=10))
        for make in (self.hills, self.forest, self.grass, self.torches, self.ruins):
            make()

    def add(self, *components):
        return self.world.spawn(self.root, *components)

    def scatter(self, places, *components, **poses):
        poses = eg.Transform.many(position=places, **poses)
        return self.world.spawn_batch(len(places), self.root, poses, *components)

    def turns(self, count, tilt=0):
        return self.rng.uniform((-tilt, 0, -tilt), (tilt, 360, tilt), (count, 3))

    def hills(self):
        mesh = eg.Mesh.plane(500, 250)
        x, _, z = mesh.positions.T
        turf = (clearing(x, z)[:, None] / 2 - 0.7).clip(0, 1)
        colors = (1 - turf) * (0.5, 0.45, 0.35) + turf * (0.25, 0.39, 0.2)
        colors *= self.rng.uniform(0.88, 1.1, (len(x), 1))
        mesh.update(positions=ground(x, z), normals=None, colors=colors)
        grit = eg.Texture(self.rng.uniform(0.78, 1, (64, 64)), wrap="repeat")
        earth = eg.Material(textures={"color": grit}, mappings={"color": eg.UVMapping(scale=110)})
        self.add(mesh, earth, eg.Collider())

    def forest(self):
        def pine(tiers, segments):
            trunk = part(eg.Mesh.cylinder(0.2, 4, segments), "#6b4c38", (0, 1.5, 0))
            boughs = [
                part(eg.Mesh.cone(1.9 - 1.5 * up, 9 / tiers, segments), "#3c7450", (0, y, 0))
                for up, y in ((n / tiers, 3 + (4.5 + 4.8 * n) / tiers) for n in range(tiers))
            ]
            return eg.Mesh.merge([trunk, *boughs])

        x, z = self.rng.uniform(-235, 235, (2, 4000))
        rows = np.flatnonzero(clearing(x, z) > 6)[:3000]
        tints = eg.Tint.many(color=self.rng.uniform((0.7, 0.8, 0.7), 1, (3000, 3)))
        tree = eg.Lod((pine(5, 8), 70), (pine(2, 5), 1)), eg.Material(flat=True), tints
        trunk = eg.Collider("capsule", (0.6, 6, 0.6), center=(0, 2, 0))
        poses = {"rotation": self.turns(3000, 3), "scale": self.rng.uniform(0.8, 1.6, 3000)}
        self.scatter(ground(x[rows], z[rows]), *tree, trunk, **poses)

    def grass(self):
        blade = eg.Mesh([(-0.035, 0, 0), (0.035, 0, 0), (0, 0.45, 0.16)], [(0, 1, 2), (2, 1, 0)])
        blade.update(normals=[(0, 1, 0)] * 3, colors=["#35562c", "#35562c", "#86ad55"])
        roots = self.rng.uniform(-0.35, 0.35, (7, 3)) * (1, 0, 1)
        tuft = eg.Mesh.merge(
            [
                blade.transformed(position=root, rotation=(0, 50 * n, 0))
                for n, root in enumerate(roots)
            ]
        )
        wind = "position.x += 0.2 * position.y * sin(2.0 * time + 0.5 * model[3].x);"
        looks = eg.Material(shader=eg.Shader(vertex=wind, reach=0.1), casts_shadows=False)
        near = eg.Lod((tuft, 22))
        for corner in np.ndindex(18, 18):  # In patches, so that only those nearby are drawn.
            x, z = (24 * (self.rng.random((900, 2)) + corner - 9)).T
            spots = ground(x, z)[clearing(x, z) > self.rng.uniform(1.8, 3.5, 900)]
            sizes = self.rng.uniform(0.6, 1.4, len(spots))
            self.add(
                near, looks, eg.Instances(spots, rotations=self.turns(len(spots)), scales=sizes)
            )

    def flames(self, size):
        colors = {0: ("#ffd27a", 0), 0.1: "#ffb347", 0.5: ("#ff5a14", 0.8), 1: ("#801505", 0)}
        emitter = eg.Emitter(
            28, lifetime=(0.45, 0.8), speed=0.4 * size, acceleration=(0, 2 * size, 0),
            radius=0.08 * size, size=(0.4 * size, 0.6 * size), sizes=[0.7, 1, 0.6, 0.2],
            colors=colors, sheet=4, angle=(0, 360), spin=(-60, 60),
        )  # fmt: skip
        return *self.puff, self.glow, emitter

    def torches(self):
        z = np.linspace(START + 12, BEACONS[-1] + 10, 100)
        places = beside(z, 3.4 * (-1) ** np.arange(100), 2)
        pole = part(eg.Mesh.cylinder(0.05, 2, 6), "#6b4a30", (0, -1.2, 0))
        cup = part(eg.Mesh.cone(0.15, 0.3, 8), "#3c3c44", (0, -0.2, 0), rotation=(180, 0, 0))
        self.scatter(places, eg.Mesh.merge([pole, cup]))
        self.scatter(places, *self.flames(1))
        for place in places:
            light = eg.PointLight("#ffb066", range=10), Flicker(5, self.rng.uniform(0, 99))
            self.add(eg.Transform(np.add(place, (0, 0.4, 0))), *light)

    def ruins(self):
        stone = eg.Mesh.cube((1.5, 4, 0.9)), eg.Material("#8b8d96"), eg.Collider()
        angles = np.radians([45, 75, 105, 135, 225, 255, 285, 315])
        for z in BEACONS:
            places = ground(trail(z) + 9 * np.sin(angles), z + 9 * np.cos(angles), 1.2)
            turns = self.rng.normal(0, 4, (8, 3)) + np.outer(np.degrees(angles), (0, 1, 0))
            self.scatter(places, *stone, rotation=turns, scale=self.rng.uniform(0.8, 1.3, 8))


class Game:
    def __init__(self, app):
        self.app, self.world, self.rng = app, app.world, np.random.default_rng(1)
        self.land, self.sounds = Land(self.world, self.rng), sounds(self.rng)
        self.look = {"yaw": 0.0, "pitch": 17.0}
        self.world.add_state("look", self.look.copy, self.look.update)
        self.populate()
        self.interface()
        app.view.camera = eg.Camera(fov=55, near=0.1, far=420)
        app.view.effects = [eg.Bloom(0.2), eg.ToneMap("aces", exposure=1.7), eg.FXAA()]
        self.world.add(app.view.entity, eg.Follow(self.hero, aim=(0, 1.7, 0), lag=0.06))
        app.audio.play(self.sounds["music"], volume=0.5, loop=True, fade=2)
        for system in (self.steer, self.hunt, self.fight, self.kindle):
            app.system(system, fixed=True)
        app.system(self.look_around)
        app.system(self.flicker)
        app.system(self.show, late=True)
        app.step(1, render=False)  # The torches catch, and the crates settle.
        self.beginning = self.world.snapshot()
        self.open("Three Beacons", "Play", "Load", "Quit")

    def fighter(self, place, body, weapon, *components):
        world, joints = self.world, {}
        shape = eg.Collider("capsule", (0.7, 1.8, 0.7), center=(0, 0.9, 0))
        root = world.spawn(eg.Transform(place), eg.Character(), shape, *components)
        for name, (parent, at) in JOINTS.items():
            offset = np.subtract(at, JOINTS[parent][1]) if parent else at
            joints[name] = world.spawn(eg.Transform(offset), eg.Parent(joints.get(parent, root)))
        binds = [eg.Transform(np.negative(at)).matrix for _, at in JOINTS.values()]
        world.spawn(body, eg.Skin(list(joints.values()), binds), eg.Parent(root))
        world.spawn(
            *weapon, eg.Transform((0.03, -0.53, 0), (-80, 0, 0)), eg.Parent(joints["right arm"])
        )
        world.add(root, eg.Animator(CLIPS, list(joints.values())))
        return root, joints["chest"]

    def populate(self):
        world = self.world
        hat = part(eg.Mesh.cone(0.29, 0.55, 12), "#c23b32", (0, 2.03, 0.09), rotation=(14, 0, 0))
        cloak = part(eg.Mesh.cylinder(1, 0.9, 12), "#c23b32", (0, 1.06, 0))
        x, y, z = cloak.positions.T
        cloak.positions = np.column_stack([x * (0.56 - 0.23 * y), y, 0.07 * z + 0.55 - 0.24 * y])
        blade = eg.Mesh.cone(0.06, 1.2, 4).transformed(position=(0, 0.65, 0))
        sword = eg.Mesh.merge(
            [blade, eg.Mesh.cube((0.05, 0.05, 0.3)).transformed(position=(0, 0.08, 0))]
        )
        steel = eg.Material("#cfe8ff", emissive="#58b4ff", emissive_strength=4)
        body = figure("#e8b48c", "#3f68a8", hat, cloak, part(ball(0.2), "#5c3a1e", (0, 1.7, 0.04)))
        self.hero, _ = self.fighter(beside(START), body, (sword, steel), Fighter(10))

        ear = eg.Mesh.cone(0.08, 0.36, 6)
        ears = [part(ear, "#7fb04a", (0.3 * x, 1.76, 0), rotation=(0, 0, -70 * x)) for x in (-1, 1)]
        body = figure("#7fb04a", "#6b3f7a", *ears)
        club = (part(eg.Mesh.cone(0.13, 0.9, 8), "#8a6238", (0, 0.35, 0), rotation=(180, 0, 0)),)
        eyes = eg.Mesh.merge(
            [ball(0.04).transformed(position=(x, 0.61, -0.17)) for x in (-0.08, 0.08)]
        )
        ember = eg.Material("red", emissive="#ff4020", emissive_strength=12)
        posts = [(START - 32, -1.5), (START - 35, 1.5), (15, 0), (-66, -1.5), (-69, 1.5)]
        posts += [(z + 5 * np.cos(a), 5 * np.sin(a)) for z in BEACONS for a in np.arange(5) * 1.26]
        for post in posts:
            home = beside(*post)
            goblin, chest = self.fighter(home, body, club, Fighter(facing=(0, 0, 1), home=home))
            world.spawn(eyes, ember, eg.Parent(chest))
            bar = eg.ProgressBar(3, (0, 3), size=(44, 6), color="#e5484d")
            label = eg.Label(occluded=True, fade=(24, 32)), eg.Transform((0, 2.2, 0))
            world.add(goblin, Goblin(world.spawn(bar, *label, eg.Parent(goblin))))

        y, x = abs(np.indices((64, 64)) - 31.5)
        frame = (np.maximum(x, y) > 25) | (abs(x - y) < 4)
        grain = np.where(frame, 1, 0.7 - 0.25 * (x % 9 < 1)) * self.rng.uniform(0.9, 1, 64)
        crate = eg.Mesh.cube(), eg.Texture(grain), eg.Material("#c2925a"), eg.Collider()
        for z in (START - 16, 30, -50):  # Barricades.
            for row, column in [(up, along) for up in range(3) for along in range(4 - up)]:
                place = beside(z, 1.1 * (column + row / 2 - 1.5), 0.55 + 1.02 * row)
                world.spawn(eg.Transform(place), eg.RigidBody(mass=8), *crate)

        plinth = part(eg.Mesh.cylinder(0.55, 1.6, 8), "#8b8d96", (0, -1.2, 0))
        bowl = part(eg.Mesh.cone(1.1, 0.8, 8), "#4a4650", (0, -0.4, 0), rotation=(180, 0, 0))
        brazier = eg.Mesh.merge([plinth, bowl]), eg.Material(flat=True), eg.Collider()
        for z in BEACONS:
            world.spawn(eg.Transform(beside(z, 0, 1.7)), Beacon(), *brazier)

        sparks = eg.Emitter(0, lifetime=(0.2, 0.5), speed=(2, 6), spread=180, size=0.16, end_size=0)
        sparks.color, sparks.acceleration = "#ffd27a", (0, -9, 0)
        spark = eg.Mesh.quad(), eg.Texture.puff(ragged=0), eg.Billboard(), self.land.glow
        self.sparks = sparks, eg.Transform()
        self.land.add(*spark, *self.sparks)

    def interface(self):
        world, self.menu, self.title = self.world, None, None
        world.spawn(eg.Unsaved(), eg.Theme(panel="#121626e0", control="#2a3150", accent="#f0a040"))
        self.life, self.goal = (
            eg.ProgressBar(10, (0, 10), size=(220, 12)),
            eg.Caption("", align="left"),
        )
        corner = (
            eg.Stack(panel=False, align="start", anchor="top_left"),
            eg.Hud("top_left"),
            eg.Transform((20, -18)),
        )
        self.hud = world.spawn(*corner, eg.Unsaved())
        for widget in (self.life, self.goal):
            world.spawn(widget, eg.Parent(self.hud))

    def open(self, title=None, *choices):
        """Pauses under a menu. With no title, closes it and plays on."""
        app, world = self.app, self.world
        if self.menu:
            world.despawn(self.menu)
        self.menu, self.title = None, title
        app.clock.paused, app.input.captured = bool(title), not title
        world.set_visible(self.hud, not title)
        if not title:
            return
        actions = {"Play": self.open, "Resume": self.open, "Save": self.save, "Quit": app.close}
        actions |= {"Load": lambda: self.load(SAVE), "New game": lambda: self.load(self.beginning)}
        place = eg.Hud("left"), eg.Transform((48, 0))
        self.menu = world.spawn(eg.Stack(anchor="left"), *place, eg.Unsaved())
        widgets = [eg.Caption(title, 2, color="#ffc878")]
        for text in choices:
            missing = text == "Load" and not SAVE.exists()
            first = text == choices[0]
            widgets.append(eg.Button(text, on_click=actions[text], disabled=missing, focused=first))
        volume = eg.Slider(app.audio.volume, text="Volume", format="{:.0%}")
        volume.on_change = lambda value: setattr(app.audio, "volume", value)
        keys = eg.Caption("WASD runs, the mouse looks,\na click strikes, and space jumps", 0.8)
        for widget in (*widgets, volume, keys):
            world.spawn(widget, eg.Parent(self.menu))

    def save(self):
        self.world.save(SAVE)
        self.open("Saved", "Resume", "Load", "New game", "Quit")

    def load(self, source):
        self.world.restore(source)
        self.open()

    def pressed(self, *keys):
        return any(map(self.app.input.pressed, keys))

    def steer(self, world, dt):
        keys, legs = self.app.input, world.get(self.hero, eg.Character)
        right = keys.held("d") - keys.held("a") + keys.axis("left_x")
        ahead = keys.held("w") - keys.held("s") + keys.axis("left_y")
        sin, cos = np.sin(yaw := np.radians(self.look["yaw"])), np.cos(yaw)
        way = eg.Vec3(right * cos - ahead * sin, 0, -right * sin - ahead * cos)
        legs.walk = way * (8 / max(way.length, 1))
        if self.pressed("space", "pad_a"):
            legs.jump(5.5)
        hero = world.get(self.hero, Fighter)
        if self.pressed("mouse_left", "f", "pad_x") and hero.swing > SWING:
            hero.swing = 0
            self.app.audio.play(self.sounds["swish"], pitch=self.rng.uniform(0.9, 1.2))

    def hunt(self, world, dt):
        """Goblins chase a hero who is near their post, and otherwise go back to it."""
        hero = world.get(self.hero, eg.Transform).position
        with world.query(eg.Transform, eg.Character, Fighter, Goblin) as (t, legs, goblins, _):
            roused = np.linalg.norm(goblins.home - hero, axis=1) < 15
            way = (np.where(roused[:, None], hero, goblins.home) - t.position) * (1, 0, 1)
            apart = np.linalg.norm(way, axis=1)
            legs.walk = way * (4 * (apart > 1.7) / apart.clip(1))[:, None]
            goblins.swing[roused & (apart < 2) & (goblins.swing > 1.8)] = 0

    def fight(self, world, dt):
        with world.query(eg.Transform, eg.Character, Fighter) as (t, legs, fighters):
            lands = (fighters.swing < BLOW) & (fighters.swing + dt >= BLOW)
            fighters.swing += dt
            striking, moving = fighters.swing < SWING, legs.walk.any(axis=1)
            legs.walk[striking] *= 0.3
            turned = fighters.facing + (1 - np.exp(-4 * dt)) * legs.walk
            fighters.facing = turned / np.linalg.norm(turned, axis=1, keepdims=True)
            t.look_along(fighters.facing)
            entities, clips = (
                t.entities,
                np.where(striking, "strike", np.where(moving, "run", "stand")),
            )
        for entity, name in zip(entities.tolist(), clips.tolist(), strict=True):
            world.get(entity, eg.Animator).play(name, fade=0.1)
        for entity in entities[lands].tolist():
            if world.has(entity, Fighter):
                self.strike(entity)

    def strike(self, striker):
        world, pose = self.world, self.world.get(striker, eg.Transform)
        middle = pose.position + pose.forward * (REACH / 2) + (0, 1, 0)
        for entity in self.app.physics.within(middle, REACH / 2, ignore=striker):
            if body := world.get(entity, eg.RigidBody, None):
                body.apply_impulse(pose.forward * 50 + (0, 25, 0))
            elif world.has(entity, Fighter) and self.hero in (striker, entity):
                self.hurt(entity)
            else:
                continue
            emitter, place = self.sparks
            place.position = middle
            emitter.burst(25)
            self.app.audio.play(self.sounds["thud"], at=middle)

    def hurt(self, entity):
        world, fighter = self.world, self.world.get(entity, Fighter)
        world.add(entity, flash := eg.Tint("#ff5040"))
        self.app.tween(flash, 0.35, color="white")
        if entity == self.hero:
            fighter.health -= 0.5
            return
        fighter.health -= 1
        fighter.swing = max(fighter.swing, SWING)  # A strike that it had begun is lost.
        bar = world.get(entity, Goblin).bar
        world.get(bar, eg.ProgressBar).value = fighter.health
        if fighter.health <= 0:
            world.despawn(bar)
            for kind in (Fighter, Goblin, eg.Character, eg.Collider):
                world.remove(entity, kind)
            world.get(entity, eg.Animator).play("fall", loop=False, fade=0.1)
            world.add(entity, eg.Lifetime(1), eg.Velocity(acceleration=(0, -2.5, 0)))

    def kindle(self, world, dt):
        """A beacon with no goblin near it lights at a touch, and heals."""
        hero = world.get(self.hero, eg.Transform).position
        for entity, (place, beacon) in world.query(eg.Transform, Beacon):
            if beacon.lit or (place.position - hero).length > 3.5:
                continue
            if not any(world.has(e, Goblin) for e in self.app.physics.within(place.position, 12)):
                beacon.lit, world.get(self.hero, Fighter).health = True, 10
                fire = *self.land.flames(4), eg.Speaker(self.sounds["fire"], near=6)
                world.spawn(eg.Parent(entity), eg.Transform((0, 0.2, 0)), *fire)
                light = eg.PointLight("#ff9d4d", range=30), Flicker(60)
                world.spawn(eg.Parent(entity), eg.Transform((0, 2, 0)), *light)
                self.app.audio.play(self.sounds["chime"])

    def look_around(self, world, dt):
        keys, look = self.app.input, self.look
        dx, dy = keys.mouse_delta if keys.captured else (0, 0)
        look["yaw"] -= 0.15 * dx + 160 * dt * keys.axis("right_x")
        look["pitch"] += 0.15 * dy - 100 * dt * keys.axis("right_y")
        look["pitch"] = min(max(look["pitch"], -15), 65)
        yaw, pitch = np.radians((look["yaw"], look["pitch"]))
        back = np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)
        world.get(self.app.view.entity, eg.Follow).offset = np.add(
            np.multiply(back, 6), (0, 1.4, 0)
        )

    def flicker(self, world, dt):
        with world.query(eg.PointLight, Flicker) as (lights, fires):
            t = self.app.time + fires.phase
            lights.intensity = fires.intensity * (1 + 0.12 * np.sin(11 * t) + 0.08 * np.sin(23 * t))

    def show(self, world, dt):
        self.life.value = health = max(world.get(self.hero, Fighter).health, 0)
        lit = sum(beacon.lit for _, (beacon,) in world.query(Beacon))
        self.goal.text = f"Beacons {lit} of 3     Goblins {len(world.query(Goblin))}"
        if self.pressed("escape", "pad_start") and self.title in (None, "Paused", "Saved"):
            self.open(
                *() if self.menu else ("Paused", "Resume", "Save", "Load", "New game", "Quit")
            )
        elif not self.menu and (lit == 3 or not health):
            self.open("The hills are safe" if health else "You fell", "New game", "Load", "Quit")


if __name__ == "__main__":
    with eg.App(size=(1120, 630), title="Three Beacons") as app:
        game = Game(app)
        if app.headless:  # A picture of the fight for the first beacon.
            game.open()
            game.look.update(yaw=-24, pitch=13)
            app.world.get(game.hero, eg.Transform).position = beside(67.5, 2)
            app.input.set_axis("left_x", -0.32)
            app.input.set_axis("left_y", 0.2)
            for _ in range(22):
                app.step(1 / 30, render=False)
            app.window.save("quest.png")
            print("No display: wrote quest.png")
        else:
            app.run()
