"""A view's 2D layers. Each is a view of its own, and takes the same steps as the 3D scene."""

from __future__ import annotations

import math

from ecsgl.components.two_d.spaces import LAYERS, Camera2D
from ecsgl.gpu.device import Device
from ecsgl.maths.vectors import Vec3, Z
from ecsgl.render.features.two_d.text_scales import TextScales
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.render_view import RenderView

_FIXED = Camera2D()


class View2D(RenderView):
    """One 2D layer of a view."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, None)
        self.text_scales = TextScales()


def planar_lens(camera: Camera2D, size: tuple[int, int], pixel_ratio: float) -> CameraState:
    """The camera's position lies on a corner between pixels, so that whole units fill them."""
    turn, unit = math.radians(camera.rotation), camera.zoom * pixel_ratio
    right, up = Vec3(math.cos(turn), math.sin(turn), 0), Vec3(-math.sin(turn), math.cos(turn), 0)
    eye = Vec3(*camera.position, 0)
    if camera.snap:
        eye = (right * round(eye.dot(right) * unit) + up * round(eye.dot(up) * unit)) / unit
    left, bottom = -(size[0] // 2), -(size[1] // 2)
    extent = (left / unit, (left + size[0]) / unit, bottom / unit, (bottom + size[1]) / unit)
    return CameraState(eye, (right, up, Z), False, extent, size, 1.0, 2.0)


def aim_overlays(scene: RenderWorld, device: Device, view: RenderView) -> list[RenderView]:
    """A layer exists only while some entity is in it."""
    used = scene.bins.layers_in_use
    if not (used or view.overlays):
        view.draw_list.overlays = {}
        return []
    for name in view.overlays.keys() - used:
        view.overlays.pop(name).release()
    if used - view.overlays.keys():
        view.overlays = {n: view.overlays.get(n) or View2D(device) for n in LAYERS if n in used}
    for name, layer in view.overlays.items():
        camera = view.camera2d if name == "canvas" else _FIXED
        layer.space, layer.snap, layer.picture = name, camera.snap, view.picture
        layer.rect, layer.pixel_ratio, layer.layers = view.rect, view.pixel_ratio, view.layers
        layer.state = view.state._replace(mode="3d", plane=None)
        layer.magnification = camera.zoom
        if name == "labels":
            layer.lens = view.lens
        else:
            layer.lens = planar_lens(camera, view.rect[2:], view.pixel_ratio)
    view.draw_list.overlays = {name: layer.draw_list for name, layer in view.overlays.items()}
    return list(view.overlays.values())
