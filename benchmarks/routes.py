"""The rows of the table: each is a library used in one way, on the workloads that it can do."""

from __future__ import annotations

from importlib import metadata
from typing import NamedTuple


class Route(NamedTuple):
    package: str
    target: str
    workloads: str
    per_object: bool = False  # A peer whose objects can each be addressed, as entities can.

    @property
    def version(self) -> str | None:
        """None if the library is not installed."""
        return installed(self.package)


def installed(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def belongs(row: str, *choices: str) -> bool:
    """Whether a row is one of `choices`, or a variant of one, as `floor-merged` is of `floor`."""
    return any(row == choice or row.startswith(f"{choice}-") for choice in choices)


FEW = "static sparse moving churn unique first_image"  # For those too slow to make 100,000.
OBJECTS = f"{FEW} culled"
ROUTES = {
    "ecsgl": Route("ecsgl", "ecsgl:Shared", f"{OBJECTS} bulk sensor"),
    "ecsgl-plain": Route("ecsgl", "ecsgl:Plain", "static churn"),
    "ecsgl-sprites": Route("ecsgl", "ecsgl:Sprites", "sprites"),
    "ecsgl-sprites-bulk": Route("ecsgl", "ecsgl:SpritesInBulk", "sprites"),
    "ecsgl-instances": Route("ecsgl", "ecsgl:Rows", "instances"),
    "ecsgl-pbr": Route("ecsgl", "ecsgl:Physical", "pbr"),
    "floor-instanced": Route(
        "moderngl",
        "floor:Instanced",
        "static sparse moving bulk churn culled sprites sensor first_image instances",
    ),
    "floor-merged": Route("moderngl", "floor:Merged", f"{OBJECTS} bulk sprites sensor"),
    "panda3d": Route("panda3d", "panda3d:Nodes", f"{OBJECTS} sprites sensor", per_object=True),
    "panda3d-stock": Route("panda3d", "panda3d:Stock", "static", per_object=True),
    "panda3d-combined": Route(
        "panda3d",
        "panda3d:Combined",
        "static sparse moving churn culled unique sprites sensor",
        per_object=True,
    ),
    "panda3d-flattened": Route("panda3d", "panda3d:Flattened", "static culled unique sensor"),
    "panda3d-instanced": Route("panda3d", "panda3d:Instanced", "static bulk sprites"),
    "panda3d-merged": Route("panda3d", "panda3d:Merged", "static bulk sprites"),
    "ursina": Route("ursina", "ursina:Entities", f"{FEW} sprites", per_object=True),
    "pygfx": Route("pygfx", "pygfx:Objects", FEW, per_object=True),
    "pygfx-instanced": Route("pygfx", "pygfx:Instanced", "static sparse moving bulk culled"),
    "pygfx-merged": Route("pygfx", "pygfx:Merged", "static bulk"),
    "pygfx-points": Route("pygfx", "pygfx:Points", "sprites"),
    "pygfx-pbr": Route("pygfx", "pygfx:Physical", "pbr", per_object=True),
    "pyrender": Route("pyrender", "pyrender:Nodes", f"{FEW} sensor", per_object=True),
    "pyrender-instanced": Route("pyrender", "pyrender:Instanced", "static bulk"),
    "pyrender-pbr": Route("pyrender", "pyrender:Physical", "pbr", per_object=True),
    "arcade": Route("arcade", "arcade:Sprites", "sprites", per_object=True),
}
