"""The robots in MuJoCo's renderer. All share one model, and neither physics nor posing is timed."""

from __future__ import annotations

import os

import numpy as np

from benchmarks import scenes
from benchmarks.mixed import programs
from benchmarks.mixed.programs import LIMBS, Frames
from benchmarks.scenes import Pixels

os.environ["MUJOCO_GL"] = "egl"  # Read when mujoco is imported.

import mujoco


def room() -> mujoco.MjModel:
    spec, shapes = mujoco.MjSpec(), mujoco.mjtGeom
    quality, world = spec.visual.quality, spec.worldbody
    quality.offsamples, quality.numslices, quality.numstacks = 0, 16, 8
    spec.visual.headlight.active = False
    sun = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    world.add_light(type=sun, dir=(0.3, 0.3, -1), castshadow=False)
    world.add_camera(pos=programs.SENSOR_EYE, xyaxes=(1, 1, 0, -3, 3, 8), fovy=scenes.FOV_Y)
    world.add_geom(type=shapes.mjGEOM_BOX, size=(4, 4, 0.01))
    size = (programs.LIMB_RADIUS, programs.LIMB_LENGTH / 2, 0)
    for _ in range(LIMBS):
        limb = world.add_body()
        limb.add_freejoint()
        limb.add_geom(type=shapes.mjGEOM_CAPSULE, size=size, rgba=(0.9, 0.6, 0.3, 1))
    return spec.compile()


class Stage(programs.Stage):
    def finish(self) -> None:
        """Each picture has been read already."""

    def image(self) -> Pixels:
        return np.hstack(self.pictures[: programs.SENSORS_SHOWN])

    def robots(self, count: int) -> Frames:
        model, flags = room(), mujoco.mjtRndFlag
        renderer = mujoco.Renderer(model, *programs.SENSOR_SIZE)
        for effect in (flags.mjRND_SHADOW, flags.mjRND_REFLECTION, flags.mjRND_SKYBOX):
            renderer.scene.flags[effect] = False
        positions, turns = programs.limb_poses(count, 0)
        poses = np.hstack([positions, turns[:, [3, 0, 1, 2]]]).reshape(count, -1)
        robots = [mujoco.MjData(model) for _ in poses]
        for robot, pose in zip(robots, poses, strict=True):
            robot.qpos = pose
            mujoco.mj_kinematics(model, robot)
            mujoco.mj_camlight(model, robot)
        while True:
            yield
            self.pictures = []
            for robot in robots:
                renderer.update_scene(robot, camera=0)
                self.pictures.append(renderer.render())
            np.stack(self.pictures)
