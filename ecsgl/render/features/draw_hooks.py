"""The hooks by which a feature takes part in building draw specs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from weakref import ref

from ecsgl.components.material.material import Material
from ecsgl.components.material.material_key import MaterialKey
from ecsgl.components.material.texture import Map
from ecsgl.components.mesh.drawable import Piece
from ecsgl.core.memory.cache import VariantFamily
from ecsgl.ecs.parts import Part
from ecsgl.gpu.resources.resource import VertexArrays
from ecsgl.maths.datum import Datum
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import BatchKey
from ecsgl.render.scene.render_world import RenderWorld


@dataclass(eq=False, repr=False, slots=True)
class DrawRequest:
    """One piece of a batch in one material, for which draw specs are wanted."""

    # The first six are its batch's `BatchInputs`.
    scene: RenderWorld
    resources: Resources
    batch_key: BatchKey
    view_key: ViewKey
    variant: dict[str, Any]
    key_number: int
    index: int  # Of the piece, in its drawable.
    own_material: Material | None  # Without one, each entity's own is used.
    # A hook may change the rest.
    piece: Piece
    material: MaterialKey
    maps: dict[str, Map]  # By channel.
    surface: bool  # Whether it has faces that cast shadows, can be culled, and can have edges.
    filled: bool  # Whether faces are drawn, and not lines or points.
    translucent: bool  # Whether the alpha mode "auto" must blend.
    impostor: bool = False  # Whether its points or lines are solids, which have their own normals.
    fog: bool = True  # Whether the view's fog reaches it.
    depth_bias: tuple[float, float] = (0, 0)  # As `Pipeline.offset`.
    datum: Datum | None = None  # What its positions count from, if not from the mesh's datum.
    skip: bool = False  # Whether nothing is to be drawn.

    def arrays(self, part: Part) -> VertexArrays:
        """A part that depends on the view state is cached as one of its drawable's variants."""
        walk, family = self.piece.walk, None
        if walk.fields:
            family = VariantFamily(
                (ref(self.batch_key.drawable), self.index, part.kind), walk.own_memory
            )
        return self.resources.arrays(part, family)


class DrawHooks:
    """Of the features that apply, each adapts the request; the mesh's spec is built; and each
    extends the specs."""

    def replace(self, request: DrawRequest) -> list[DrawSpec] | None:
        """The specs of a piece that is not drawn as a mesh. Then no other hook runs."""
        return None

    def adapt(self, request: DrawRequest) -> None:
        """Change the request, before the mesh's spec is built from it."""

    def extend(self, request: DrawRequest, spec: DrawSpec) -> list[DrawSpec]:
        """Add a key part and inputs to a spec. Returns the specs that are drawn in its place."""
        return [spec]
