"""Cameras, views, windows, and textures that show a view."""

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import OUTPUTS, Kind, assigned_to

POSE = {
    "position": ((0, 0, 3), (0.5, 0.5, 2), (0, 0, 0.7), (0, 0, 2.5)),
    "rotation": ((0, 0, 0), (-10, 15, 0), (0, 0, 40)),
}
LENS = {
    "projection": ("perspective", "orthographic"),
    "fov": (45, 80),
    "height": (2.5, 1.5),
    "near": (None, None, None, 1.8),
    "far": (None, None, 3.1),
}
VIEW = {
    "viewport": ((0, 0, 1, 1), (0, 0, 0.5, 1), (0.3, 0.4, 0.7, 0.6)),
    "background": (None, "teal", "#ff000080"),
}
WINDOW = {
    "size": ((40, 32), (24, 48), (57, 41)),
    "background": ("#203040", "white", "#00000000"),
}


class Views(Machine):
    kinds = (
        Kind(eg.Transform, POSE, shared=False, on_views=True, slot="pose"),
        Kind(eg.Camera, LENS, make=assigned_to(eg.Camera), on_views=True),
    )

    @edit()
    def replace_a_component_of_a_view(self):
        kind = self.pick(kind for kind in self.every_kind if kind.on_views)
        self.put(self.pick(self.eyes), self.some(kind), plain=self.coin())

    @edit(weight=3)
    def rearrange_a_window(self):
        how = self.pick(["window", "view", "view", "second view", "minimise"])
        pane = self.pick(self.panes)
        window, eyes = pane.window, [eye for eye in self.eyes if eye.pane is pane]
        if how == "window":
            name, values = self.pick(WINDOW.items())
            pane.values[name] = value = self.pick(values)
            setattr(window, name, value)
        elif how == "view":
            name, values = self.pick(VIEW.items())
            self.set_on_a_view(name, self.pick(values))
        elif how == "minimise":
            window.minimized = not window.minimized
        elif len(eyes) > 1:
            self.forget_view(self.pick(eyes)).close()
        elif not pane.filmed:
            self.watch_through(window.add_view((0.5, 0, 0.5, 0.6)))

    @edit()
    def resize_a_window_and_back(self):
        pane = self.pick(self.panes)
        pane.window.size = self.pick(WINDOW["size"])
        self.pause(self.pick(["collect", *OUTPUTS]))
        pane.window.size = pane.values["size"]

    @edit()
    def open_or_close_a_window(self):
        if others := [pane for pane in self.panes[1:] if not pane.filmed]:
            self.panes.remove(pane := self.pick(others))
            for eye in [eye for eye in self.eyes if eye.pane is pane]:
                self.forget_view(eye)
            pane.window.close()
        else:
            self.look_into(self.app.add_window(pixel_ratio=self.pick([1, 1, 2])))

    def forget_view(self, eye):
        self.eyes.remove(eye)
        self.views.remove(view := self.live[eye])
        return view


def screen(view):
    return view.texture


class Screens(Machine):
    """Only one view is shown: two that showed each other would never settle."""

    kinds = (Kind(screen, {}, chance=0.4, slot="Texture"),)

    def populate(self):
        if not any(pane.filmed for pane in self.panes):
            self.look_into(self.app.add_window()).filmed = True
        super().populate()

    def new(self, kind):
        spec = super().new(kind)
        if kind.type is screen:
            spec.values["view"] = next(eye for eye in self.eyes if eye.pane.filmed)
        return spec
