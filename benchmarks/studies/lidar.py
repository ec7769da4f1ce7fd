"""A lidar beside a robot arm that moves, against MuJoCo's mj_multiRay if that is installed."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

import ecsgl as eg
from benchmarks import timing
from benchmarks.scenes import DEFAULT_N, Floats
from benchmarks.studies import Rows

EYE = np.array([0.9, 0.5, 0.6])  # Z is up.
FLOOR, LINKS, LENGTH = 4.0, 7, 0.22
RADII = np.linspace(0.09, 0.03, LINKS).tolist()

Scan = Callable[[int], Floats]  # The distances in one pose, with infinity for a miss.


def run(n: int) -> Rows:
    around = max(8, 1024 * n // DEFAULT_N)
    return compare("all around", beams(around)) | compare("at the arm", aimed(32 * around))


def compare(label: str, directions: Floats) -> Rows:
    scans = {"ecsgl": ecsgl(directions)}
    if find_spec("mujoco"):
        scans["mj_multiRay on the same triangles"] = mujoco(directions, exact=False)
        scans["mj_multiRay on exact balls and capsules"] = mujoco(directions, exact=True)
    times, ours = timing.interleave({k: _turn(one) for k, one in scans.items()}), scans["ecsgl"](0)
    return {
        f"{name}, {len(directions):,} rays {label}": {
            "ms": statistics.median(times[name]),
            "times ecsgl's": timing.ratio(times[name], times["ecsgl"]),
            "% within 1 cm of ecsgl's": 100 * np.isclose(scan(0), ours, 0, 0.01).mean(),
        }
        for name, scan in scans.items()
    }


def beams(around: int) -> Floats:
    """32 rings, from 45 degrees down to 15 up."""
    yaw, pitch = np.meshgrid(np.arange(around) * 2 * np.pi / around, np.linspace(-0.79, 0.26, 32))
    ways = np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)
    return np.stack(ways, axis=-1).reshape(-1, 3)


def aimed(rays: int) -> Floats:
    """Scattered about the arm's parts, so that most hit one."""
    rng, (centres, _) = np.random.default_rng(0), pose(0)
    ways: Floats = rng.normal(rng.choice(centres, rays), 0.04) - EYE
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    return ways


def pose(frame: int) -> tuple[Floats, Floats]:
    """The centres and xyzw quaternions of a ball at each joint, and then of a capsule on each."""
    bend = np.arange(LINKS) * (0.33 + 0.03 * np.sin(frame / 5))
    steps = LENGTH * np.column_stack([np.sin(bend), 0 * bend, np.cos(bend)])
    ends = steps.cumsum(axis=0)
    turns = np.column_stack([0 * bend, np.sin(bend / 2), 0 * bend, np.cos(bend / 2)])
    return np.vstack([ends, ends - steps / 2]), np.vstack([turns, turns])


def meshes() -> list[eg.Mesh]:
    """In the order of `pose`."""
    balls = [eg.Mesh.sphere(1.2 * radius) for radius in RADII]
    capsules = [eg.Mesh.capsule(radius, LENGTH + 2 * radius) for radius in RADII]
    return [eg.Mesh(mesh.positions[:, [2, 0, 1]], mesh.faces) for mesh in balls + capsules]


def ecsgl(directions: Floats) -> Scan:
    world = eg.World()
    world.spawn(eg.Mesh.quad(FLOOR))
    for mesh in meshes():
        world.spawn(eg.Transform(), mesh)

    def scan(frame: int) -> Floats:
        with world.query(eg.Transform) as (parts,):
            parts.position, parts.rotation = pose(frame)
        hits: Any = eg.raycast(world, EYE, directions)
        return np.asarray(hits.distance)

    return scan


def mujoco(directions: Floats, *, exact: bool) -> Scan:
    mj: Any = __import__("mujoco")
    spec = mj.MjSpec()
    spec.worldbody.add_geom(type=mj.mjtGeom.mjGEOM_PLANE, size=(FLOOR / 2, FLOOR / 2, 1))
    for number, mesh in enumerate(meshes()):
        body, radius = spec.worldbody.add_body(), RADII[number % LINKS]
        body.add_freejoint()
        if not exact:
            vertices, faces = mesh.positions.ravel(), mesh.faces.ravel()
            spec.add_mesh(name=str(number), uservert=vertices, userface=faces)
            body.add_geom(type=mj.mjtGeom.mjGEOM_MESH, meshname=str(number))
        elif number < LINKS:
            body.add_geom(size=(1.2 * radius, 0, 0))
        else:
            body.add_geom(type=mj.mjtGeom.mjGEOM_CAPSULE, size=(radius, LENGTH / 2, 0))
    model = spec.compile()
    data, rays = mj.MjData(model), len(directions)

    def scan(frame: int) -> Floats:
        centres, turns = pose(frame)
        data.qpos[:] = np.hstack([centres, np.roll(turns, 1, axis=1)]).ravel()
        mj.mj_kinematics(model, data)
        mj.mj_comPos(model, data)
        hit, far = np.zeros(rays, np.int32), np.zeros(rays)
        mj.mj_multiRay(model, data, EYE, directions.ravel(), None, 1, -1, hit, far, None, rays, 99)
        return np.where(hit < 0, np.inf, far)

    return scan


def _turn(scan: Scan) -> Callable[[], float]:
    frames = count()
    return lambda: timing.milliseconds(lambda: scan(next(frames)))
