"""Cameras."""

import math

from ecsgl.components.spatial.camera import Camera
from ecsgl.formats.gltf.entries import Entry


def read_camera(entry: Entry) -> Camera:
    """Its aspect ratio is the view's."""
    perspective = entry.option("type", {"perspective": True, "orthographic": False})
    lens = entry.child("perspective" if perspective else "orthographic")
    near, far = lens.number("znear", 0) or None, lens.number("zfar", 0) or None
    size = lens.number("yfov" if perspective else "ymag")
    with entry.blamed():
        if perspective:
            return Camera(math.degrees(size), near=near, far=far)
        return Camera.orthographic(2 * abs(size), near=near, far=far)
