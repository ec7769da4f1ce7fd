"""An airborne lidar scan of a valley, in map coordinates, with axes and eye-dome lighting.

python examples/point_cloud.py
"""

import numpy as np

import ecsgl as eg

CORNER, WIDTH = np.array([512_000, 5_403_000, 0]), 400  # In metres, on a UTM grid.
HEIGHTS = ["#27597c", "#4aa3a2", "#8cc084", "#d9d68c", "#d9a566", "#b9744f", "#f5ebe0"]


def ground(x, y):
    """The height above the river."""
    valley = 1 - np.exp(-(((x - 190 - 55 * np.sin(y / 62)) / 105) ** 2))
    ridges = sum(np.sin(k * x / 47 + k) * np.cos(k * y / 53 + k * k) / k for k in (1, 2, 3, 5, 9))
    return np.maximum(valley * (42 + y / 9 + 9 * ridges) - 1.2, 0)


def scan(count, rng):
    """Returns from the ground, from the crowns of trees, and from roofs and walls."""
    side = np.linspace(0, WIDTH, int(count**0.5))
    x, y = (one.ravel() + rng.normal(0, 0.08, one.size) for one in np.meshgrid(side, side))
    parts = [np.column_stack([x, y, ground(x, y)])]
    for x, y in rng.uniform(8, WIDTH - 8, (1500, 2)):
        foot, patch = (x, y, ground(x, y)), np.sin(x / 31) + np.cos(y / 43 + x / 70)
        if 8 < foot[2] < 66 and patch > 0.3:
            down, turn = np.sqrt(rng.random(count // 1500)), rng.uniform(0, 7, count // 1500)
            crown = np.column_stack([down * np.cos(turn), down * np.sin(turn), 4 - 3.6 * down])
            parts.append(foot + crown * rng.uniform(2.4, 4.2))
        elif 4 < foot[2] < 22 and patch < -0.2 and rng.random() < 0.4:
            box = rng.uniform(-1, 1, (count // 400, 3))
            box /= abs(box).max(axis=1, keepdims=True)
            box[:, 2] = (box[:, 2] + 1) / 2 * (1.6 - 0.6 * abs(box[:, 0]))
            parts.append(foot + box * (3.5, 5.5, 4.5))
    return np.concatenate(parts) + CORNER + (0, 0, 320)


def build(app, count=500_000):
    points = scan(count, np.random.default_rng(4))
    heights = eg.Overlay(points[:, 2], eg.Palette(HEIGHTS, (320, 410)))
    dots = eg.Material(point_shape="round", world_size=2 * WIDTH / count**0.5)
    app.world.spawn(eg.Mesh(points), dots, eg.Overlays(heights))
    app.world.spawn(eg.Axes(titles=("Easting (m)", "Northing (m)", "Height (m)"), format=".0f"))
    app.world.spawn(eg.ColorBar(heights, title="Height (m)"), eg.Hud("top_right"))
    app.view.effects = [eg.EyeDome()]
    app.view.camera = eg.Camera(25)
    app.view.look_at((-0.45, -1, 0.52), (0, 0, 0))
    app.view.fit()


if __name__ == "__main__":
    with eg.App(size=(900, 600), title="Point cloud", up="z", background="white") as app:
        build(app)
        app.window.save("point_cloud.png") if app.headless else app.run()
