"""Gymnasium's ant in 64 MuJoCo environments, each with its own colours, floor, sun and camera.

python examples/robots.py
"""

import sys
from importlib.resources import files

import numpy as np

import ecsgl as eg

try:
    import mujoco

    ANT = files("gymnasium") / "envs/mujoco/assets/ant.xml"
except ImportError:
    sys.exit('This example needs: pip install ".[mujoco]" gymnasium')


def build(app, side=8, size=(128, 96)):
    count, rng = side**2, np.random.default_rng(1)
    scene = eg.MujocoScene(app, str(ANT), count)
    states = [mujoco.MjData(scene.model) for _ in range(count)]
    sensors = scene.add_sensors(size=size)
    hues = 0.5 + 0.5 * np.cos(2 * np.pi * (rng.random((count, 1)) + np.arange(3) / 3))
    scene.set_colors(1 - 0.85 * hues)
    scene.set_colors(0.55 + 0.3 * hues, "floor")
    tiles = [np.kron(rng.uniform(0.75, 1, (n, n)), np.ones((8, 8))) for n in range(2, 8)]
    floors = [eg.Texture(pixels) for pixels in tiles]
    scene.set_textures([floors[k] for k in rng.integers(len(floors), size=count)], "floor")
    for view, sun, (_, ambient) in zip(
        sensors.views, scene.lights[:, 0], scene.headlights, strict=True
    ):
        sun.direction, sun.intensity = (*rng.uniform(-0.8, 0.8, 2), -1), rng.uniform(0.8, 1.1)
        ambient.color, ambient.intensity = rng.uniform(0.45, 0.55, 3), 1
        view.look_at(eg.Quat.from_euler(z=rng.uniform(0, 360)).apply((2.1, 0, 2.1)), (0, 0, 0.15))
    cameras, sheet = sensors.poses, eg.Texture(np.zeros((side * size[1], side * size[0], 4)))
    app.view.layers = "sheet"
    app.world.spawn(eg.Sprite(sheet), eg.Layers("sheet"))

    @app.system
    def simulate(world, dt):
        poses = cameras.copy()
        for data, pose in zip(states, poses, strict=True):
            data.ctrl = rng.uniform(-0.2, 0.2, scene.model.nu)
            mujoco.mj_step(scene.model, data, max(1, round(dt / scene.model.opt.timestep)))
            pose[:2, 3] += data.qpos[:2]
        scene.update(states)
        sensors.poses = poses
        sheet.pixels = np.hstack(np.vsplit(np.vstack(sensors.read()), side))


if __name__ == "__main__":
    with eg.App(size=(1024, 768), title="Robots", up="z", samples=4) as app:
        build(app)
        app.step(0.6)
        app.window.save("robots.png") if app.headless else app.run()
