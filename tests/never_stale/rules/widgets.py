"""Widgets, their themes and stacks. What layout or the mouse writes, the model reads back."""

import ecsgl as eg
from ecsgl.plugins.widgets.components import Control, StackPlace
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.materials import TEXTURES

COMMON = {
    "size": (0, 0, (24, 12), (0, 16)),
    "anchor": ("center", "top_left", "right"),
    "color": (None, "tomato"),
    "disabled": (False, False, True),
}
TEXT = {"text": ("Go", "", "a b")}
AMOUNT = {"value": (0, 0.4, 3), "range": ((0, 1), (-2, 4))}
STACK = {"direction": ("column", "row"), "columns": (None, None, 2), "gap": (None, 4)}
STACK |= {"align": ("stretch", "start", "end"), "padding": (None, 0), "scroll": (0, 5)}
STACK |= {"panel": (None, True, False)}
WIDGETS = {
    eg.Button: TEXT,
    eg.Caption: TEXT | {"scale": (1, 2), "align": ("center", "left")},
    eg.Toggle: TEXT | {"value": (False, True)},
    eg.Slider: TEXT | AMOUNT | {"format": (None, "{:.0%}")},
    eg.ProgressBar: AMOUNT,
    eg.TextField: TEXT | {"placeholder": ("", "?")},
    eg.Stack: STACK,
}
THEME = dict.fromkeys(("panel", "control", "accent", "text"), ("navy", "#c0a02080"))
THEME |= {"text_size": (5, 7), "radius": (0, 3), "gap": (0, 2), "padding": (1, 3)}
THEME |= {"button_image": (None, None, TEXTURES), "panel_image": (None, None, TEXTURES)}


class Widgets(Machine):
    kinds = (
        *(
            Kind(cls, COMMON | own, chance=0.12, shared=False, slot="Mesh")
            for cls, own in WIDGETS.items()
        ),
        Kind(eg.Theme, THEME, chance=0.3),
        Kind(eg.Hud, {}, values=lambda pick: {"anchor": pick(["top", "left"])}, slot="space"),
    )

    def carried(self):
        """A stack under a label is refused."""
        return [kind for kind in super().carried() if kind.type is not eg.Label]

    def populate(self):
        super().populate()
        self.put(self.things[0], self.new(self.kind(eg.Theme)))
        self.put(self.things[1], self.new(self.kind(eg.Stack)))
        for _ in range(3):
            self.stack_a_widget()

    def pause(self, how):
        super().pause(how)
        self.read_layout()

    def keep_in_sight(self):
        super().keep_in_sight()
        self.read_layout()

    def draws_what_a_fresh_app_draws(self):
        self.pause("color")
        super().draws_what_a_fresh_app_draws()

    def read_layout(self):
        """An entity that leaves a stack stays where it was put. A stack's `Crop` is not ours."""
        for thing in self.things:
            if self.world.has(thing.number, StackPlace, eg.Transform):
                own = self.world.get(thing.number, eg.Transform)
                if "Transform" not in thing.held:
                    thing.held["Transform"] = spec = self.new(self.kind(eg.Transform))
                    spec.values, self.live[spec] = {}, own
                thing.held["Transform"].values["position"] = own.position
            if self.world.has(thing.number, eg.Stack):
                thing.held.pop("Crop", None)
        for spec in self.in_use(eg.Stack):
            spec.values["scroll"] = self.real(spec).scroll
        for spec, own in self.live.items():  # The focus passes on from a widget that is used up.
            if isinstance(own, Control):
                spec.values["focused"] = own.focused

    def controls(self):
        return [s for cls in WIDGETS if hasattr(cls, "focused") for s in self.in_use(cls)]

    @edit(weight=4)
    def stack_a_widget(self):
        self.create()
        self.put(child := self.things[-1], self.new(self.kind(self.pick(WIDGETS))))
        if stacks := [one for one in self.things if self.world.has(one.number, eg.Stack)]:
            self.link(child, self.pick(stacks))

    @edit(weight=2)
    def move_the_focus(self):
        chosen = self.pick([None, *self.controls()])
        for spec in self.controls():
            self.assign(spec, "focused", spec is chosen)

    @edit(weight=4)
    def use_the_mouse(self):
        """It leaves at the end, and takes the focus along: the caret is not in the model."""
        input = self.app.input
        for act in (lambda: input.press("mouse_left"), lambda: input.release("mouse_left")):
            input.move(self.dice.uniform(12, 28), self.dice.uniform(10, 22))
            act()
            self.pause(self.pick(["step", "update"]))
        input.move(-9, -9)
        self.pause("update")
        for spec in self.controls():
            self.assign(spec, "focused", False)
        for spec in [spec for cls in WIDGETS for spec in self.in_use(cls)]:
            for name in spec.values.keys() & {"value", "scroll"}:
                spec.values[name] = getattr(self.real(spec), name)
