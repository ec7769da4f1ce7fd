"""One group as one view draws it."""

from __future__ import annotations

from typing import NamedTuple

from ecsgl.components.mesh.drawable import Drawable, Piece, resolve
from ecsgl.components.mesh.lod import Lod
from ecsgl.components.spatial.view_state import Plane, State
from ecsgl.gpu.draws import Draw
from ecsgl.maths import linalg
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.mesh.draws import draw_specs
from ecsgl.render.features.registry import DRAW_HOOKS
from ecsgl.render.leases import Leases
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import BatchKey
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.view_key import PASS_KEYS, Setup


class Group(NamedTuple):
    """Those of a bin's entities with one level of detail, place of the plane and text scale."""

    bin: BatchKey
    level: int = 0  # Of detail.
    plane: Plane | None = None  # In the entities' own space, if that is not the world's.
    text_scale: float = 1.0  # Pixels to a unit, at which its text is rasterised.

    @property
    def drawable(self) -> Drawable:
        own = self.bin.drawable
        return own.levels[self.level][0] if isinstance(own, Lod) else own

    def state(self, view_state: State) -> State:
        state = self.bin.state or view_state
        return state._replace(plane=self.plane) if self.plane else state


def pieces_of(
    scene: RenderWorld, resources: Resources, group: Group, state: State
) -> tuple[list[Piece], set[str]]:
    """A group's meshes, and the fields of the state that they depend on."""
    return resolve(
        group.drawable,
        state,
        overlays=group.bin.overlays,
        memory=resources.cache.state_memory,
        views=len(scene.links["camera"]) + len(scene.links["state"]),
    )


class DrawBatch:
    """It remembers what it was made from, and is remade if any of that changes.

    Remaking costs little: whatever has not changed is a hit in the cache.
    """

    def __init__(
        self, scene: RenderWorld, resources: Resources, group: Group, setup: Setup
    ) -> None:
        bin = group.bin._replace(drawable=group.drawable)
        self._device, self._setup = resources.device, setup
        self._held = held = Leases(scene, resources)
        self._draws: dict[str, list[Draw]] = {}
        self._resting: dict[tuple[DrawSpec, str], Draw] = {}
        self.recipes: list[DrawSpec] = []
        self.pieces, held.fields = pieces_of(scene, resources, group, setup.state)
        held.follow(bin.drawable)
        for asset in (bin.overlays, bin.instances):
            if asset is not None:
                held.follow(asset)
        try:
            first_face = 0
            for index, piece in enumerate(self.pieces):
                self.recipes += draw_specs(DRAW_HOOKS, held, bin, setup, piece, index, first_face)
                first_face += piece.mesh.geometry.faces
        except BaseException:
            self.release()
            raise

    @property
    def box(self) -> linalg.Box | None:
        return linalg.union([piece.mesh.bounds for piece in self.pieces])

    @property
    def is_section(self) -> bool:
        return all(recipe.section for recipe in self.recipes)

    @property
    def timed(self) -> bool:
        return any(recipe.timed for recipe in self.recipes)

    @property
    def depends_on_paint(self) -> bool:
        """Whether tints and materials' numbers can change the shadow that it casts."""
        return any(one.shadow_reads_material for one in self.recipes)

    def is_current(self, setup: Setup) -> bool:
        old = self._setup
        return self._held.is_current() and (
            setup == old
            or (
                all(getattr(setup.state, f) == getattr(old.state, f) for f in self._held.fields)
                and setup.sprites == old.sprites
                and setup.around.unlit == old.around.unlit
                and (setup.around == old.around or not any(one.shading.lit for one in self.recipes))
                and (setup.sink == old.sink or not any(one.section for one in self.recipes))
            )
        )

    def draws(self, output: str) -> list[Draw]:
        """A draw for each recipe. Those of an output are made when it is first asked for."""
        if output not in self._draws:
            keys = [recipe.program_key(PASS_KEYS[output]) for recipe in self.recipes]
            programs = list(map(self._held.program, keys))
            draws = self._draws[output] = []  # So that a failure leaves none without an owner.
            for program, recipe in zip(programs, self.recipes, strict=True):
                draws.append(Draw(self._device, program, recipe.inputs))
        return self._draws[output]

    def resting(self, spec: DrawSpec, output: str) -> Draw:
        if (spec, output) not in self._resting:
            key = spec.program_key(PASS_KEYS[output])
            self._resting[spec, output] = self._held.draw(key, spec.inputs)
        return self._resting[spec, output]

    def release(self) -> None:
        for draws in self._draws.values():
            for draw in draws:
                draw.release()
        self._draws = {}
        self._held.release()
