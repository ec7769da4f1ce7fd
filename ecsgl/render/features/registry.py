"""The registered features. Each is imported, and joins a render world, when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ecsgl.components.mesh import instances
from ecsgl.components.mesh.drawable import Compound
from ecsgl.components.mesh.gl_drawable import GLDrawable
from ecsgl.components.mesh.mesh_checks import RIGGING
from ecsgl.core import lazy
from ecsgl.render.batching.grouping import Groups
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.mesh.draws import draw_specs
from ecsgl.render.lights.table import LightTable
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.scene.scene_table import SceneTable
from ecsgl.render.views.render_view import RenderView, ViewHooks, ViewServices

if TYPE_CHECKING:
    from ecsgl.render.features.feature import Feature


class Registration(NamedTuple):
    """Where a feature is, and what starts it: any one of these."""

    home: str  # Of its `Feature`, as "module:name".
    applies: Callable[[DrawRequest], bool] | None = None  # Whether its hooks take part in a draw.
    components: tuple[str, ...] = ()  # By name: those that its table or its shape must see come.
    keyed: Callable[[RenderWorld], object] | None = None  # Whether any batch key calls for it.
    splits: Callable[[RenderView], object] | None = None  # Whether a view needs its splitters.


# Their GLSL runs in this order too: overlays paint over a sprite's image. Those that make several
# specs of one come late, so that the copies have all that the others add.
FEATURES = (
    Registration(
        "render.features.custom.feature:CUSTOM",
        lambda draw: isinstance(draw.piece.walk.subject, GLDrawable),
    ),
    Registration(
        "render.features.skinning.draws:SKINNING",
        lambda draw: not draw.piece.mesh.texcoords.arrays.keys().isdisjoint(RIGGING),
        ("Skin", "Morph"),
    ),
    Registration(
        "render.features.two_d.draws:TWO_D",
        lambda draw: draw.batch_key.space is not None,
        ("Sprite", "Text", "Rectangle", "Circle"),
        keyed=lambda scene: scene.keys.spaces_2d.get(),
    ),
    Registration("render.features.tile_maps.order:ORDER_2D", components=("TileMap", "YSort")),
    Registration(
        "render.features.guides.draws:GUIDES",
        lambda draw: (
            "light" in draw.variant or bool(getattr(draw.piece.walk.subject, "default_space", None))
        ),
        ("Guide", "ColorBar"),
        keyed=lambda scene: (
            scene.keys.spaces_2d.get() and Compound in scene.assets["drawable"].types
        ),
    ),
    Registration(
        "render.features.volumes.draws:VOLUMES",
        lambda draw: (
            (walk := draw.piece.walk).sliced or walk.volume is not None or walk.overlays is not None
        ),
        splits=lambda view: view.state.get().cutting_plane or view.scene.keys.own_state.any(),
    ),
    Registration(
        "render.features.lights_2d.draws:LIGHTS_2D",
        lambda draw: (
            getattr(draw.batch_key.space, "layer", "") == "canvas"
            and draw.material.lit
            and draw.material.alpha_mode != "additive"
            and draw.scene.lit_2d.get()
        ),
        ("Light2D", "AmbientLight2D"),
    ),
    Registration(
        "render.features.instances.draws:INSTANCES",
        lambda draw: (own := draw.batch_key.instances) is not None and own is not instances.POOLED,
        ("Instances",),
    ),
    Registration(
        "render.features.particles.draws:PARTICLES",
        lambda draw: (own := draw.batch_key.instances) is not None and own is instances.POOLED,
        keyed=lambda scene: (
            (keys := scene.keys.roles["instances"].numbers.numbers) and instances.POOLED in keys
        ),
    ),
    Registration(
        "render.features.billboards.draws:BILLBOARDS",
        lambda draw: draw.batch_key.billboard is not None,
        ("Billboard",),
    ),
    Registration(
        "render.features.labels.draws:LABELS",
        lambda draw: getattr(draw.batch_key.space, "fades", False),
    ),
    Registration(
        "render.features.lines.draws:LINES",
        lambda draw: not draw.filled or draw.material.wireframe or bool(draw.material.strokes),
    ),
)


class Features:
    """Those that have joined one render world. They stay for as long as it does."""

    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources = scene, resources
        self._waiting = lazy.Waiting(FEATURES)
        self._started: dict[Registration, Feature] = {}
        self._tables: dict[Registration, SceneTable] = {}
        self._view_hooks = ViewHooks(self._split)
        self._lights = LightTable(scene)
        scene.tables = [self._lights]

    def services(self) -> ViewServices:
        build = partial(draw_specs, self._draw_hooks)
        return ViewServices(self._scene, self._resources, build, self._view_hooks)

    def start_for_components(self) -> None:
        """Before an extract."""
        # An esper alias hides a drawable's own type from the store.
        types = self._scene.store.types | self._scene.assets["drawable"].types
        for row in self._waiting.due(types):
            self._start(row)

    def start_for_keys(self) -> None:
        """In an extract, once the entities have their batch keys."""
        for row in FEATURES:
            if row.keyed and row not in self._started and row.keyed(self._scene):
                self._start(row)

    def _draw_hooks(self, request: DrawRequest) -> list[DrawHooks]:
        return [self._start(row).draws for row in FEATURES if row.applies and row.applies(request)]

    def _split(self, view: RenderView, groups: Groups) -> Groups:
        for row in FEATURES:
            if row.splits(view) if row.splits else row in self._started:
                for split in self._start(row).splitters:
                    groups = split(view, groups)
        return groups

    def _start(self, row: Registration) -> Feature:
        if row in self._started:
            return self._started[row]
        scene, hooks = self._scene, self._view_hooks
        feature: Feature = lazy.load(row.home)
        if feature.shape:
            scene.keys.add_shape(feature.shape)
        if feature.expander:
            hooks.expanders.append(feature.expander)
        if feature.row_order:
            hooks.row_orders.append(feature.row_order)
        if feature.preparer:
            hooks.preparers.append(feature.preparer)
        hooks.sorter = feature.sorter or hooks.sorter
        hooks.compositor = feature.compositor or hooks.compositor
        hooks.room = feature.room or hooks.room
        if feature.table:
            table = self._tables[row] = feature.table(scene, self._resources)
            scene.tables = [*filter(None, map(self._tables.get, FEATURES)), self._lights]
            for role, keys in scene.keys.roles.items():  # What was extracted before it came.
                if len(links := keys.of_link[1:].nonzero()[0] + 1):
                    table.assets_changed(role, links)
        self._started[row] = feature
        self._waiting.drop(row)
        return feature
