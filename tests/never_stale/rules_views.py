"""Cameras, views and the window."""

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind, assigned_to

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
    def rearrange_the_window(self):
        how = self.pick(["window", "view", "view", "second view", "minimise"])
        if how == "window":
            name, values = self.pick(WINDOW.items())
            self.window_values[name] = value = self.pick(values)
            setattr(self.window, name, value)
        elif how == "view":
            name, values = self.pick(VIEW.items())
            self.set_on_a_view(name, self.pick(values))
        elif how == "minimise":
            self.window.minimized = not self.window.minimized
        elif len(self.eyes) == 1:
            self.watch_through(self.window.add_view((0.5, 0, 0.5, 0.6)))
        else:
            index = self.pick([0, 1])
            del self.eyes[index]
            self.views.pop(index).close()
