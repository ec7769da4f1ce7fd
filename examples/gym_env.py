"""A Gymnasium environment: drive a rover to the gold beacon, seen through three cameras.

    python examples/gym_env.py

It steps four copies on workers, and saves their views as gym_env.png.
"""

import gymnasium as gym
import numpy as np
from PIL import Image

import ecsgl as eg

SKY, ARENA, ROCKS = "#bfe0f5", 5.0, 6
EYES = [((0, 0.7, -0.3), (0, 0.3, -4)), ((0, 2, 3), (0, 0.2, -1.5)), ((0, 12, 9), (0, -1, 0.5))]


class Rover(gym.Env):
    """An action is (speed, turn). The cameras are on the rover, behind it, and over the arena."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode=None, side=64):
        self.render_mode, self.side, self.app = render_mode, side, None
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = gym.spaces.Dict(
            color=gym.spaces.Box(0, 255, (3, side, side, 3), np.uint8),
            depth=gym.spaces.Box(0, 30, (3, side, side), np.float32),
            label=gym.spaces.Box(0, 3, (3, side, side), np.int32),  # 1 rover, 2 beacon, 3 rock.
        )

    def build(self):
        """Not in `__init__`: a vector environment makes one copy to inspect, and then forks."""
        self.app = eg.App(headless=True, samples=4, background=SKY)
        spawn, place, paint = self.app.world.spawn, eg.Transform, eg.Material
        spawn(place((0, -0.3, 0)), eg.Mesh.cylinder(ARENA + 1, 0.6, 64), paint("#ecd9b0"))
        spawn(place((0, -0.4, 0)), eg.Mesh.plane(90), paint("#3f9fc4"), eg.Fog(start=16, end=40))
        spawn(eg.DirectionalLight((-2, -3, -1), "#fff1dc", 0.8, shadows=True))
        spawn(eg.AmbientLight(color="#cfe2ff", intensity=0.4))

        self.body, self.beacon, self.rocks = place(), place(), eg.Instances(np.zeros((ROCKS, 3)))
        rover = eg.Parent(spawn(self.body, eg.ClassLabel(1)))
        spawn(rover, place((0, 0.3, 0)), eg.Mesh.cube((0.6, 0.25, 1)), paint("#e8503a"))
        spawn(rover, place((0, 0.42, 0.1)), eg.Mesh.sphere(0.22), paint("white"))
        axles = [(x, 0.2, z) for x in (-0.38, 0.38) for z in (-0.32, 0.32)]
        wheels = eg.Instances(axles, rotations=(0, 0, 90))
        spawn(rover, wheels, eg.Mesh.cylinder(0.2, 0.16), paint("#2b2f3a"))
        spawn(
            self.beacon, eg.Mesh.torus(0.4, 0.13), paint("gold", emissive="#730"), eg.ClassLabel(2)
        )
        spawn(self.rocks, eg.Mesh.sphere(0.6, 6), paint("#8b93a7", flat=True), eg.ClassLabel(3))

        self.sensors = self.app.add_sensors(3, size=(self.side, self.side))
        for view, (eye, target) in zip(self.sensors.views, EYES, strict=True):
            view.look_at(eye, target)
        for view in self.sensors.views[:2]:
            view.camera.fov = 70
            self.app.world.add(view.entity, rover)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.app is None:
            self.build()
        angles = (np.arange(ROCKS + 1) + self.np_random.uniform(0, 7)) * 2 * np.pi / (ROCKS + 1)
        reach = self.np_random.uniform(2.5, ARENA, ROCKS + 1)
        spots = np.column_stack([reach * np.sin(angles), 0 * reach, reach * np.cos(angles)])
        self.rocks.update(positions=spots[1:], rotations=self.np_random.uniform(0, 90, (ROCKS, 3)))
        self.beacon.position, self.beacon.rotation = spots[0] + (0, 0.6, 0), (90, 30, 0)
        self.body.position, self.body.rotation = (0, 0, 0), (0, self.np_random.uniform(0, 360), 0)
        return self.observe(), {}

    def step(self, action):
        speed, turn = np.clip(action, -1, 1)
        before = (self.beacon.position - self.body.position).length
        self.body.rotate_y(20 * turn)
        ahead = self.body.position + self.body.forward * (0.3 * speed)
        if ahead.length < ARENA and np.linalg.norm(self.rocks.positions - ahead, axis=1).min() > 1:
            self.body.position = ahead
        left = (self.beacon.position - self.body.position).length
        return self.observe(), before - left + (left < 1), left < 1, False, {}

    def observe(self):
        color, depth, label = map(self.sensors.read, ("color", "depth", "label"))
        return {"color": color[..., :3], "depth": np.minimum(depth, 30), "label": label}

    def render(self):
        return np.hstack(self.sensors.read()[..., :3]) if self.render_mode else None

    def close(self):
        if self.app is not None:
            self.app.close()


gym.register("Rover-v0", Rover, max_episode_steps=200)

if __name__ == "__main__":
    envs = gym.make_vec("Rover-v0", 4, "async", side=240)
    envs.reset(seed=0)
    seen, *_ = envs.step(np.ones((4, 2), np.float32))
    envs.close()
    framed = np.pad(seen["color"], [(0, 0), (0, 0), (3, 3), (3, 3), (0, 0)], constant_values=255)
    Image.fromarray(np.hstack([np.vstack(views) for views in framed])).save("gym_env.png")
