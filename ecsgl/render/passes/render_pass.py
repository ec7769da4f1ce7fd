"""The base class of render passes."""

from __future__ import annotations

from typing import ClassVar

from ecsgl.core.errors import BadTypeError
from ecsgl.ecs.tracked import Tracked
from ecsgl.render.passes.context import PassContext
from ecsgl.render.views.camera_view import CameraView


class Pass(Tracked):
    """One step in drawing a view. Subclass it, declare its images, and write `draw`.

    `reads` names the images that it samples, `modifies` those that it draws over, and `writes`
    those that it makes anew. It runs only if a picture needs one of the last two kinds. `name` is
    what `view.passes` calls it: its class's name, unless given.

    Its attributes are tracked as a drawable's are: assigning one draws again.
    """

    _instead_of_spawning = "Add it to view.effects, or call view.add_pass(it)."
    name: str = ""
    reads: tuple[str, ...] = ("color",)
    modifies: tuple[str, ...] = ()
    writes: tuple[str, ...] = ("color",)
    needs_background: ClassVar[bool] = True
    """Whether "color" must have the background in it. If not, a later `ToneMap` may add it."""
    adds_background: ClassVar[bool] = False
    far_reaching: ClassVar[bool] = False
    """Whether it looks far from each pixel. The tiles of a huge picture then overlap widely."""
    occludes: ClassVar[bool] = False  # Whether it binds `sky_visibility`, before the opaque pass.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = cls.__name__
        if "modifies" in vars(cls):  # Few passes both draw over an image and replace one.
            for name in {"reads", "writes"} - vars(cls).keys():
                setattr(cls, name, ())

    def draw(self, frame: PassContext) -> None:
        """Draw into what it `writes` and `modifies`. It is not called while nothing changes."""
        raise BadTypeError(f"{type(self).__name__} needs a method draw(self, frame).")

    def refresh(self) -> None:
        """Of a window's pass: called before that window's colours are shown or read, even if
        nothing has changed. It may edit the world, and its own attributes."""

    def _is_idle(self, view: CameraView) -> bool:
        """Whether a pass that only `modifies` has nothing to draw. It is then not called."""
        return False
