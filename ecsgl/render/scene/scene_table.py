"""A feature's own data in the render world, and the changes that it is kept up to date with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ecsgl.components.mesh.mesh import Mesh
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import Rows

if TYPE_CHECKING:
    from ecsgl.world.animation.rigs import Runs


@dataclass(eq=False, repr=False, slots=True)
class SlotChanges:
    """Ascending slots, with their descendants."""

    restructured: Rows  # Spawned or despawned, or given other components.
    moved: Rows  # These include the turned, and those the restructured.
    turned: Rows  # Rotated or scaled.
    rekeyed: Rows  # An asset of theirs has another batch key.


class SceneTable:
    """Its methods are listed in the order in which a frame calls them."""

    @property
    def atlas_bytes(self) -> int:
        """The size of any atlas that it keeps outside the cache."""
        return 0

    def assets_changed(self, role: str, links: Rows) -> None:
        """Some components of a role have come, gone or been edited."""

    def update(self, changes: SlotChanges) -> None:
        """Rewrite the rows that changed, and tell the GPU scene and the bounds."""

    def measure(self) -> None:
        """Work out the boxes that `adjust_boxes` will give. It may run users' code."""

    def adjust_boxes(self, slots: Rows, boxes: Floats) -> None:
        """Overwrite the boxes of those slots that are not in their drawables' boxes."""

    def positions(self, slot: int, mesh: Mesh) -> Floats | None:
        """The vertices of a mesh as it deforms them for a slot, if it does."""

    def pose_runs(self) -> tuple[Runs, ...]:
        """The joints and the weights by which it does that, if it has any."""
        return ()

    def upload(self) -> None:
        """Something is about to be drawn."""

    def tidy(self) -> None:
        """The frame is over, and the cache has been trimmed."""

    def release(self) -> None:
        """Free all that it has on the GPU."""
