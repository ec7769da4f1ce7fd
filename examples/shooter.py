"""A space shooter whose art is made in code. Left and right steer, and space fires.

    python examples/shooter.py

Its sprites, sparks and stars share one atlas, and move in bulk.
"""

import numpy as np

import ecsgl as eg

HALF = np.array((240, 320))  # Of the window.
SHIP = "......# ......# .....## .....#o .....#o .+..### .#.+### .#+#### +###+## ###.++# #+...+."
ALIEN = "....## ..#### .##... .##..# .##... ###### #.#..# #.#..# .#...."
ALIEN_2 = "....## ..#### .##... .##.#. .##... ###### .#.#.# .#.#.# #...#."
INKS = {
    ".": (0, 0, 0, 0),
    "#": (240, 244, 255, 255),
    "+": (255, 90, 110, 255),
    "o": (60, 200, 255, 255),
}
COLORS = ["#ff6b9d", "#ffb454", "#7bf1a8", "#8ab4ff"]


def art(*frames):
    """A sheet of frames. Each is the left half of a picture, row by row."""
    halves = [np.uint8([[INKS[ink] for ink in row] for row in frame.split()]) for frame in frames]
    return eg.Texture(np.hstack([np.hstack([h, h[:, -2::-1]]) for h in halves]), filter="nearest")


@eg.component
class Drift:
    velocity: eg.Vec3 = (0, 0, 0)
    life: float = 60  # Seconds.


class Shot: ...


class Star: ...


class Game:
    def __init__(self, app):
        self.app, self.world, self.rng = app, app.world, np.random.default_rng(0)
        haze = (1 - np.hypot(*np.indices((64, 64)) - 31.5) / 32).clip(0) ** 3
        self.glow, self.aliens = eg.Texture(np.dstack([haze**0, haze])), art(ALIEN, ALIEN_2)
        self.light = eg.Material(alpha_mode="additive")
        for place, color in [((-170, 170, -9), "#6a2cff30"), ((190, -140, -9), "#0a84ff28")]:
            self.world.spawn(eg.Sprite(self.glow, 1000), eg.Transform(place), eg.Tint(color))
        stars = self.rng.uniform((*-HALF, -8), (*HALF, -1), (160, 3))
        places = eg.Transform.many(position=stars, scale=(-stars[:, 2]) ** -0.5)
        self.world.spawn_batch(160, places, eg.Sprite(self.glow, 9), Star())
        self.ship = eg.Transform((0, -260, 1))
        ship = self.world.spawn(self.ship, eg.Sprite(art(SHIP), (52, 0)))
        flame = eg.Sprite(self.glow, (36, 90)), eg.Transform((0, -26, -0.5)), eg.Tint("#ff9a3c")
        self.world.spawn(*flame, self.light, eg.Parent(ship))
        self.status, self.banner = (
            eg.Text("", 20, offset=(16, -12)),
            eg.Text("", 28, align="center"),
        )
        self.world.spawn(self.status, eg.Hud("top_left"))
        self.world.spawn(self.banner, eg.Hud())
        self.score, self.lives, self.wave, self.reload = 0, 3, 0, 0.0
        app.system(self.play)

    def burst(self, position, color):
        velocity = self.rng.normal(0, 110, (40, 3)) * (1, 1, 0)
        sparks = Drift.many(velocity=velocity, life=self.rng.uniform(0.15, 0.6, 40))
        looks = eg.Sprite(self.glow, 20), eg.Tint(color), self.light
        self.world.spawn_batch(40, eg.Transform(position), sparks, *looks)

    def invade(self):
        self.wave += 1
        for column, row in np.ndindex(6, 4):
            place = eg.Transform((66 * column - 165, 340 + 56 * row + 24 * abs(column - 2.5)))
            drift = Drift((0, -25 - 10 * self.wave, 0))
            sprite = eg.Sprite(self.aliens, (33, 0), sheet=(2, 1))
            self.world.spawn(place, drift, sprite, eg.Flipbook(fps=3), eg.Tint(COLORS[row]))

    def play(self, world, dt):
        keys, ship = self.app.input, self.ship
        ship.x = np.clip(ship.x + 340 * dt * (keys.held("right") - keys.held("left")), -210, 210)
        self.reload -= dt
        if self.lives and self.reload <= 0 and (keys.held("space") or keys.pressed("space")):
            bolt = eg.Sprite(self.glow, (20, 70)), eg.Tint("#7df9ff"), self.light
            world.spawn(
                eg.Transform((ship.x, ship.y + 30)), Drift((0, 700, 0), 0.85), Shot(), *bolt
            )
            self.reload = 0.16
        if not self.lives and keys.pressed("enter"):
            self.score, self.lives, self.wave = 0, 3, 0
        with world.query(eg.Transform, Star) as (stars, _):
            stars.y = (stars.y + 90 * dt / stars.z + HALF[1]) % (2 * HALF[1]) - HALF[1]
        with world.query(eg.Transform, Drift) as (places, drifts):
            places.position += drifts.velocity * dt
            drifts.life -= dt
            world.despawn(drifts.entities[drifts.life < 0])
        aliens = list(world.query(eg.Transform, eg.Tint, eg.Flipbook))
        if self.lives and not aliens:
            self.invade()
        for alien, (place, tint, _) in aliens:
            place.x += 40 * dt * np.cos(1.5 * self.app.time)
            shots = world.query(eg.Transform, Shot)
            hits = [shot for shot, (at, _) in shots if (at.position - place.position).length < 22]
            if hits or place.y < ship.y or not self.lives:
                self.score += 10 * bool(hits)
                self.lives -= self.lives > 0 and not hits
                self.burst(place.position, tint.color)
                world.despawn([alien, *hits])
        self.status.text = f"{self.score:05}   wave {self.wave}   {'♥' * self.lives}"
        self.banner.text = "" if self.lives else "Game over\nPress Enter"


if __name__ == "__main__":
    with eg.App(size=2 * HALF, title="Shooter", background="#070816") as app:
        Game(app)
        if app.headless:
            app.run(510)
            app.input.press("space")
            app.run(52)
            app.window.save("shooter.png")
            print("No display: wrote shooter.png")
        else:
            app.run()
