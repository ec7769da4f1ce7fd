"""A pixel-art platform game on a Tiled map. It needs the extras "physics" and "audio".

    python examples/platformer.py

Carry the flame to the beacon. Arrows or a stick run, Space or A jumps, and Escape or Start pauses.
The first run writes the art and the map into the folder `beacon`, where saves go too. Open
beacon/level.tmj in Tiled to make the level your own.
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

import ecsgl as eg

SCREEN, TILE = (320, 180), 16
RUN, GRIP, JUMP = 105, 900, 325  # In pixels and seconds.
GRACE = 0.1  # A jump counts so long after a ledge (coyote time), and so long before a landing.

# The art, the map and the sounds: what you would make in other programs.

PLAN = """
#..........................................................................#
#..........................................................................#
#..........................................................................#
#........................................ooo...............................#
#....................ooo................=====..........................B...#
#...................=====..........................o................########
#..........o.......................L...s..........===.........o..s.#########
##........o.o...===..........o...###########...o.......o.....###############
##..P..L...............s.........###########..###........L..################
#########.....s.....#########..#############~~###.....######################
#############################~~#############~~###~~#########################
#############################~~#############~~###~~#########################
#############################~~#############~~###~~#########################
"""
INKS = {
    "k": "#2b1d33", "w": "#fff6e0", "y": "#ffd45e", "o": "#f08f3a", "r": "#d9434e", "R": "#93284a",
    "s": "#f7c59f", "b": "#a8693f", "B": "#63392e", "g": "#7fd15b", "G": "#3c9150", "p": "#e07be0",
    "P": "#9447b8", "a": "#aeb0c8", "A": "#686a8a", ".": "#00000000",
}  # fmt: skip
HEAD = "...rrrr... ..rrrrrr.. .rrrRRRRr. .rrRsssss. .rrRskssk. .RrRsssss. ..Ryyyyy.. .yyrrrrr.. "
LEGS = [  # Standing, four strides and a leap.
    "..rrrrrr.. .RrrsrrrR. .RRRRRRRR. ...k..k... ...B..B... ...BB.BB..",
    "y.rrrrrrs. .Rsrrrrr.. RRRRRRRR.. ..k....k.. .B.....BB. .B........",
    "..rrrrrr.. .Rrsrrrr.. .RRRRRRR.. ....kk.... ...BB..... ....BB....",
    "y.rrrrrr.. .Rrrrrsr.. RRRRRRRR.. ...k..k... ..B...B... ..B...BB..",
    "..rrrrrr.. .Rrrsrrr.. .RRRRRRR.. ....kk.... ....BB.... ....BB....",
    "ysrrrrrrrs RRrrrrrr.. .RRRRRRk.. ..k....BB. .B........ ..........",
]
SLIME = "....pppp.... ..ppwppppp.. .ppwppppppp. .ppkwppkwpp. pppkkppkkppp Pppppppppppp PPppppppppPP"
LAMP = "..kk.. .kkkk. kkkkkk .k12k. .k21k. .k11k. .kkkk. ..BB.." + " ..bB.." * 6 + " .AAAA. AAAAAA"
BEACON = "k.k.kkkk.k.k kBkbBbbBbkBk .kkkkkkkkkk. ..aaaaaaAA.."
BEACON += " ...aaAaaA... ...AaaaAA..." * 5 + " ..aaaaaaAA.. .aaaAaaaAAA."
PLANK = "bbbbbbbBbbbbbbbB bkbbbbbBbbbbbkbB BBBBBBBBBBBBBBBB ..BB........BB.." + f" {'.' * 16}" * 12
TUFTS = ["g...g.. g.g.g.g .GG.GG. .GGGG..", ".g...g. g.g.g.g .GG.GG. .GGGG.."]
FLOWERS = [".w... wyw.. .w... .G..g .GGG. ..G..", "..w.. .wyw. ..w.. .G..g .GGG. ..G.."]
Y, X = np.indices((TILE, TILE))


def ink(*colors):
    return np.uint8([ImageColor.getcolor(INKS.get(color, color), "RGBA") for color in colors])


def drawn(rows):
    """A picture from its rows of inks, standing in the middle of a tile."""
    pixels = np.array([ink(*row) for row in rows.split()])
    side = (TILE - pixels.shape[1]) // 2
    return np.pad(pixels, ((TILE - len(pixels), 0), (side, TILE - side - pixels.shape[1]), (0, 0)))


def earth(top, left, right, rng):
    """A tile of ground, with grass on top and a lit or shaded side where it meets the air."""
    stones = rng.uniform(0, TILE, (5, 2, 1, 1))
    apart = np.sort(np.hypot(*(((X, Y) - stones + 8) % TILE - 8).swapaxes(0, 1)), axis=0)
    shade = np.where(apart[1] - apart[0] < 1, 0, 1 + (apart[0] < 2.2))
    shade = np.where(left & (X == 0), 3, np.where(right & (X == 15), 0, shade))
    fringe = rng.integers(3, 6, TILE)
    if top:
        shade = np.select([Y == 0, Y < 3, fringe >= Y, fringe + 1 >= Y], [6, 5, 4, 0], shade)
        shade[0, [0] * left + [15] * right] = 7
    return ink("#46303f", "#5a3d46", "#66464b", "#8a5f55", "G", "g", "#c4ee7a", ".")[shade]


def water(phase):
    depth = Y - np.round(5 + 1.2 * np.sin((X / 16 + phase / 4) * 2 * np.pi))
    return ink(".", "#d5f4ff", "#5fb0e6", "#3a6fc4")[np.digitize(depth, (0, 1, 4))]


def coin(width):
    out = np.hypot((X - 7.5) / width, (Y - 7.5) / 4.6)
    shade = np.select([out > 1, (out > 0.7) & (X + Y > 15), (X == 7) & (out < 0.6)], [0, 1, 2], 3)
    return ink(".", "o", "w", "y")[shade]


def backdrops(rng):
    """The name, the pace and the picture of the sky and of each range of hills."""
    y, x = np.indices(SCREEN[::-1])
    dusk = ["#241f52", "#322a68", "#48357d", "#68418c", "#935094", "#c46692", "#ec8a8a", "#ffb88c"]
    sky = ink(*dusk)[(y / 17 + (x + y) % 2 * 0.25).astype(int).clip(0, 7)]
    sky[rng.random(y.shape) < 0.006 * (1 - y / 80)] = ink("#d8d0ff")
    sky[(np.hypot(x - 250, y - 36) < 13) & (np.hypot(x - 244, y - 32) > 11)] = ink("w")
    yield "Sky", 0, sky
    turn = x / SCREEN[0]
    peaks = 122 - 90 * abs(turn * 3 % 1 - 0.5) - 18 * abs((turn * 7 + 0.3) % 1 - 0.5)
    yield "Peaks", 0.1, ink(".", "#c487b8", "#8a5c9e")[np.digitize(y - peaks, (0, 2))]
    for name, pace, line, color in [("Hills", 0.25, 132, "#5c4888"), ("Wood", 0.5, 158, "#373366")]:
        ground = line + 7 * np.sin(2 * np.pi * (2 * turn + pace))
        solid = y > ground
        for at in rng.integers(0, SCREEN[0], 30):  # Firs.
            down = y - ground[0, at] + pace * rng.uniform(40, 100)
            solid |= abs((x - at + 160) % 320 - 160) < down / 5 + down % 6 / 3 * (down > 0)
        yield name, pace, ink(".", color)[solid.astype(int)]


def write_level(folder):
    """Write level.tmj and its images, as Tiled would."""
    rng, pictures, tiles = np.random.default_rng(4), [], []

    def tile(*frames, kind="", ms=150, box=(), **flags):
        first = len(pictures)
        pictures.extend(frames)
        played = [{"tileid": first + n, "duration": ms} for n in range(len(frames))]
        properties = [{"name": name, "type": "bool", "value": on} for name, on in flags.items()]
        tiles.append({"id": first, "type": kind, "properties": properties})
        tiles[-1] |= {"animation": played} if frames[1:] else {}
        if box:
            shape = dict(zip(("x", "y", "width", "height"), box, strict=True))
            tiles[-1]["objectgroup"] = {"type": "objectgroup", "objects": [shape]}
        return first + 1

    edges = {key: tile(earth(*map(bool, key[:3]), rng)) for key in np.ndindex(2, 2, 2, 3)}
    plank, deep = tile(drawn(PLANK), one_way=True), ink("#3a6fc4")[0 * X]
    pond = tile(deep, solid=False), tile(*map(water, range(4)), solid=False)
    plants = [0, *(tile(*map(drawn, frames), ms=500) for frames in (TUFTS, TUFTS[::-1], FLOWERS))]
    flames = [LAMP.replace("1", one).replace("2", other) for one, other in ("yw", "oy", "yo")]
    slimes = SLIME, SLIME[:26] + SLIME[39:]
    things = {
        "o": tile(*map(coin, (4.2, 3.2, 1.4, 3.2)), kind="coin", ms=120),
        "s": tile(*map(drawn, slimes), kind="slime", ms=250, box=(3, 9, 10, 7)),
        "L": tile(*map(drawn, flames), kind="lamp", box=(4, -40, 8, 56)),  # No leap clears it.
        "B": tile(drawn(BEACON), kind="beacon", box=(4, -40, 8, 56)),
    }
    plan = np.array([list(row) for row in PLAN.split()])
    around, (ground, green), objects = np.pad(plan, 1, "edge"), np.zeros((2, *plan.shape), int), []
    for (row, column), mark in np.ndenumerate(plan):
        above, left, right = around[row, column + 1], *around[row + 1, [column, column + 2]]
        place = {"id": len(objects) + 1, "x": TILE * (column + 0.5), "y": TILE * (row + 0.5)}
        if mark == "#":
            ground[row, column] = edges[above != "#", left != "#", right != "#", rng.integers(3)]
            green[row - 1, column] = rng.choice(plants) * (above == ".")
        elif mark in "=~":
            ground[row, column] = plank if mark == "=" else pond[int(above != "~")]
        elif mark == "P":
            objects.append(place | {"name": "start", "point": True})
        elif mark in things:
            objects.append(place | {"gid": things[mark], "width": TILE, "height": TILE})
    size = {"width": plan.shape[1], "height": plan.shape[0]}
    grid, layers = {"tilewidth": TILE, "tileheight": TILE}, []
    folder.mkdir(exist_ok=True)
    for name, pace, pixels in backdrops(rng):
        Image.fromarray(pixels).save(folder / f"{name}.png")
        layer = {"type": "imagelayer", "name": name, "image": f"{name}.png", "repeatx": pace > 0}
        layers.append(layer | {"parallaxx": pace, "parallaxy": 0, "offsetx": -160, "offsety": -90})
    for name, cells in ("Plants", green), ("Ground", ground):
        layers.append({"type": "tilelayer", "name": name, "data": cells.ravel().tolist(), **size})
    layers.append({"type": "objectgroup", "name": "Things", "objects": objects})
    for number, layer in enumerate(layers, 1):
        layer |= {"id": number, "visible": True, "opacity": 1}
    Image.fromarray(np.hstack(pictures)).save(folder / "tiles.png")
    tileset = {"firstgid": 1, "name": "tiles", "image": "tiles.png", "tiles": tiles, **grid}
    tileset["objectalignment"] = "center"
    level = {"type": "map", "orientation": "orthogonal", "tilesets": [tileset], "layers": layers}
    (folder / "level.tmj").write_text(json.dumps(level | size | grid))


def tune(notes, beat, slide=0, volume=0.2):
    """Notes, in semitones from the A at 440 Hz, that are plucked in turn."""
    t = np.arange(int(22050 * beat)) / 22050
    phases = 440 * 2 ** (np.c_[notes] / 12) * (t + slide * t**2)
    waves = (4 * abs(phases % 1 - 0.5) - 1) * np.minimum(t * 400, 1 - t / beat)
    return eg.Sound(volume * waves.ravel(), rate=22050)


CHORDS = [(-12, -5, 3), (-16, -9, 0), (-9, -2, 7), (-14, -7, 2)]
MUSIC = tune([chord[n] for chord in CHORDS for n in (0, 1, 2, 1, 0, 2, 1, 2)], 0.24, volume=0.07)
HOP, CHINK, SQUASH = tune([-7], 0.14, 5), tune([14, 19], 0.08), tune([-5], 0.16, -2.5)
OUCH, CHIME, FANFARE = tune([-4, -9, -15], 0.09), tune([3, 10], 0.15), tune([3, 7, 10, 15], 0.2)

# The game. All that a save must hold is in components.


@eg.component
class Hero:
    home: eg.Vec3 = (0, 0, 0)  # The latest lamp.
    hearts: int = 3
    coins: int = 0
    footing: float = 0  # Seconds left in which it may still jump.
    wish: float = 0  # Seconds left in which a press of the button still counts.
    safe: float = 0  # Seconds left in which slimes do no harm.
    cheer: float = np.inf  # Seconds from lighting the beacon to the menu. No save holds a timer.


class Slime: ...


class Game:
    def __init__(self, app, folder=Path("beacon")):
        self.app, self.world, self.file = app, app.world, folder / "save.ecsgl"
        if not (folder / "level.tmj").exists():
            write_level(folder)
        self.build_menu()
        self.build_level(eg.load_map(folder / "level.tmj"))
        self.start = self.world.snapshot()
        self.show("Beacon", "Carry the flame to the hilltop")
        app.audio.play(MUSIC, loop=True, fade=2)
        app.system(self.pause)
        app.system(self.steer, fixed=True)
        app.system(self.patrol, fixed=True)
        app.system(self.meet, fixed=True, late=True)
        app.system(self.animate, late=True)

    def build_level(self, level):
        world, view = self.world, self.app.view
        level.spawn(world)
        for entity, (layer,) in world.query(eg.TiledLayer):
            if layer.name == "Ground":
                world.add(entity, eg.Collider())
            elif layer.kind == "image":
                world.add(entity, eg.Material(lit=False))
        for entity, (thing,) in world.query(eg.TiledObject):
            world.add(entity, eg.Collider(trigger=True))
            if thing.type == "slime":
                world.add(entity, Slime(), eg.RigidBody("kinematic", velocity=(-24, 0, 0)))
            elif thing.type == "coin":
                world.add(entity, eg.Material(lit=False))
            elif thing.type == "lamp":
                world.add(entity, eg.Light2D("#ffb060", 0.6, radius=40))
        self.bottom = level.bounds[0].y
        self.coins = sum(thing.type == "coin" for thing in level.objects)
        x, y = next(thing.position for thing in level.objects if thing.name == "start")
        self.pose, self.state = eg.Transform((x, y)), Hero(home=(x, y, 0))
        self.legs, box = eg.Character(), eg.Collider(size=(8, 14))
        self.hero = world.spawn(self.pose, self.state, self.legs, box)
        sheet = eg.Texture(np.hstack([drawn(HEAD + legs) for legs in LEGS]), filter="nearest")
        self.sprite = eg.Sprite(sheet, sheet=(len(LEGS), 1), anchor="bottom")
        self.figure = eg.Transform((0, -7))  # A child, so that a squash leaves the collider alone.
        self.tint = eg.Tint("white")
        world.spawn(self.sprite, self.figure, self.tint, eg.Parent(self.hero))
        world.spawn(eg.Light2D("#ffd9a0", 0.9, radius=70), eg.Parent(self.hero))
        world.spawn(eg.AmbientLight2D("#b4aeea", 0.8))
        self.hearts, self.purse = eg.Text("", 10, offset=(6, -4)), eg.Text("", 9, offset=(-6, -4))
        world.spawn(self.hearts, eg.Tint(INKS["r"]), eg.Hud("top_left"))
        world.spawn(self.purse, eg.Tint(INKS["y"]), eg.Hud("top_right"))
        view.resolution = SCREEN
        view.camera2d = eg.Camera2D((x, y), snap=True, bounds=level.bounds)
        world.add(view.entity, eg.Follow(self.hero, offset=(0, 22), lag=0.15))

    def build_menu(self):
        app, world = self.app, self.world
        theme = eg.Theme(panel="#241f52e8", control="#48357d", accent="#f08f3a", text="#fff6e0")
        theme.text_size, theme.radius, theme.gap, theme.padding = 6, 2, 2, 7
        self.menu = world.spawn(eg.Stack(size=(112, 0)), theme, eg.Hud(), eg.Unsaved())
        self.title, self.note = eg.Caption("", 2.2, color=INKS["y"]), eg.Caption("")
        actions = {"Resume": self.resume, "New game": lambda: self.resume(self.start)}
        actions |= {"Save": self.save, "Load": lambda: self.resume(self.file), "Quit": app.close}
        self.buttons = {text: eg.Button(text, on_click=action) for text, action in actions.items()}
        volume = eg.Slider(1, text="Volume", format="{:.0%}")
        volume.on_change = lambda value: setattr(app.audio, "volume", value)
        self.rows = {
            widget: world.spawn(widget, eg.Parent(self.menu))
            for widget in (self.title, self.note, *self.buttons.values(), volume)
        }

    def show(self, title, note="", resumable=False):
        self.title.text, self.note.text, self.resumable = title, note, resumable
        self.world.set_visible([self.rows[self.buttons[x]] for x in ("Resume", "Save")], resumable)
        self.buttons["Load"].disabled = not self.file.exists()
        self.buttons["Resume" if resumable else "New game"].focused = True
        self.world.set_visible(self.menu, True)
        self.app.clock.paused = True

    def resume(self, saved=None):
        if saved is not None:
            self.world.restore(saved)
        self.world.set_visible(self.menu, False)
        self.app.clock.paused = False

    def save(self):
        self.world.save(self.file)
        self.note.text, self.buttons["Load"].disabled = "Saved", False

    def pause(self, world, dt):
        if self.app.input.pressed("escape") or self.app.input.pressed("pad_start"):
            if not self.app.clock.paused:
                self.show("Paused", "Space or A jumps. Land on slimes", resumable=True)
            elif self.resumable:
                self.resume()

    def steer(self, world, dt):
        keys, legs, state = self.app.input, self.legs, self.state

        def held(*names):
            return any(map(keys.held, names))

        way = held("right", "d", "pad_right") - held("left", "a", "pad_left") or keys.axis("left_x")
        legs.walk = (legs.walk.x + np.clip(RUN * way - legs.walk.x, -GRIP * dt, GRIP * dt), 0, 0)
        legs.dropping = held("down", "s", "pad_down", "pad_stick_down")
        if legs.grounded and state.footing < 0:
            self.squash(1.3, 0.7)
        state.footing = GRACE if legs.grounded else state.footing - dt
        state.wish = GRACE if keys.pressed("space") or keys.pressed("pad_a") else state.wish - dt
        if state.footing > 0 and state.wish > 0:
            legs.rise, state.footing, state.wish = JUMP, 0, 0
            self.squash(0.75, 1.25)
            self.app.audio.play(HOP)
        if legs.rise > 0 and not held("space", "pad_a"):
            legs.rise *= 0.85  # A tap is a short hop.

    def patrol(self, world, dt):
        ray = self.app.physics.raycast
        for _, (pose, body, _) in world.query(eg.Transform, eg.RigidBody, Slime):
            ahead = pose.x + np.sign(body.velocity.x) * 8
            floor = ray((ahead, pose.y), (0, -1), distance=12, ignore=self.hero)
            if floor is None or floor.distance < 4:  # A ledge, or a wall.
                body.velocity *= -1

    def meet(self, world, dt):
        state, play = self.state, self.app.audio.play
        for entity in self.app.physics.touching(self.hero):
            thing = world.get(entity, eg.TiledObject, None)
            place = world.matrix(entity)[:3, 3] * (1, 1, 0)
            match thing and thing.type:
                case "coin":
                    state.coins += 1
                    self.burst(place, "y", CHINK)
                    world.despawn(entity)
                case "slime" if self.legs.velocity.y < 0 and self.pose.y > place[1]:
                    self.legs.rise = JUMP
                    self.burst(place, "p", SQUASH)
                    world.despawn(entity)
                case "slime" if state.safe <= 0:
                    self.hurt()
                case "lamp":
                    state.home = place
                    world.remove(entity, eg.Collider)
                    world.add(entity, eg.Light2D("#ffb060", 1.3, radius=80))
                    self.burst(place, "o", CHIME)
                case "beacon":
                    world.remove(entity, eg.Collider)
                    world.add(entity, eg.Light2D("#ffb060", 1.5, radius=150))
                    world.spawn(eg.Transform(np.add(place, (0, 7, 0))), *sparks("o", 90, spread=25))
                    play(FANFARE)
                    state.cheer = 1.5
        if self.pose.y < self.bottom:
            self.hurt()
        state.safe, state.cheer = state.safe - dt, state.cheer - dt
        if state.cheer <= 0:
            self.show("You win!", self.purse.text)

    def hurt(self):
        self.burst(self.pose.position, "r", OUCH)
        self.pose.teleport(self.state.home)
        self.legs.walk, self.legs.rise = (0, 0, 0), 0
        self.state.hearts, self.state.safe = self.state.hearts - 1, 1.5
        if not self.state.hearts:
            self.show("Game over", "The flame went out")

    def burst(self, place, color, sound):
        emitter, *looks = sparks(color, 0, spread=180)
        emitter.burst(14)
        self.world.spawn(eg.Transform(place), emitter, *looks, eg.Lifetime(1))
        self.app.audio.play(sound)

    def squash(self, x, y):
        self.figure.scale = (x, y, 1)
        self.app.tween(self.figure, 0.18, "out", scale=1)

    def animate(self, world, dt):
        pace = self.legs.walk.x
        stride = 1 + int(12 * self.app.time) % 4 if pace else 0
        self.sprite.frame = stride if self.state.footing > 0 else 5
        self.sprite.flip_x = pace < 0 if pace else self.sprite.flip_x
        self.tint.alpha = 0.3 if max(self.state.safe, 0) % 0.2 > 0.1 else 1
        self.hearts.text = "♥" * self.state.hearts
        self.purse.text = f"{self.state.coins} of {self.coins} coins"


def sparks(color, rate, spread):
    fading = ["white", INKS[color], INKS[color], (INKS[color], 0)]
    emitter = eg.Emitter(rate, lifetime=(0.3, 0.7), speed=(15, 55), spread=spread, colors=fading)
    return emitter, eg.Rectangle((2, 2)), eg.Material(lit=False)


if __name__ == "__main__":
    with eg.App(size=(960, 540), title="Beacon") as app:
        game = Game(app)
        if app.headless:
            game.resume()
            app.input.press("right")
            app.step(0.7, render=False)
            app.input.press("space")
            app.step(0.65)
            app.window.save("platformer.png")
            print("No display: wrote platformer.png")
        else:
            app.run()
