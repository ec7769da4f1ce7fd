"""A drawable that makes its own moderngl calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ecsgl.components.mesh.drawable import Drawable, Piece, Walk
from ecsgl.components.mesh.mesh import Mesh
from ecsgl.core.errors import BadTypeError, BadValueError
from ecsgl.maths import linalg


class GLDrawable(Drawable):
    """Subclass it, assign its `bounds`, and write `prepare`. It is culled, sorted, depth-tested,
    fogged, tinted and picked as a mesh is, and casts shadows unless it is `blended`."""

    blended: ClassVar[bool] = False
    """Whether its alpha counts. It is then sorted among the translucent, and writes no depth."""
    planar = False

    def prepare(self, gpu: Any) -> Callable[[], object]:
        """Make its GL objects, and return the function that draws it for one entity.

        It is called for each pass that shows it, and again after an edit. `gpu.gl` is the moderngl
        context, `gpu.program(vertex, fragment)` compiles for the pass, and `gpu.own(object)` has
        an object freed when it is no longer needed.
        """
        raise BadTypeError(f"{type(self).__name__} needs a method prepare(self, gpu).")

    @property
    def bounds(self) -> linalg.Box | None:
        """A box, (low corner, high corner), that holds all that it draws."""
        return self._box

    @bounds.setter
    def bounds(self, value: Any) -> None:
        Drawable.bounds.fset(self, value)  # type: ignore[attr-defined]

    def _pieces(self, walk: Walk) -> Iterator[Piece]:
        """The corners of its box stand for it. It has no faces for a ray or a plane to meet."""
        if (box := self.bounds) is None:
            raise BadValueError(
                f"{type(self).__name__} has no bounds, so nothing says where it is. "
                "Assign self.bounds = (low corner, high corner)."
            )
        if not walk.sliced:
            corners = linalg.box_corners(np.asarray(box, float))
            yield Piece(Mesh(corners), replace(walk.into(self), subject=self))
