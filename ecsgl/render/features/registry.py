"""The registered features, and the render world that is made of them."""

from __future__ import annotations

from functools import partial

from ecsgl.core.signals import Value
from ecsgl.render.features.custom.feature import CUSTOM
from ecsgl.render.features.instances.draws import INSTANCES
from ecsgl.render.features.lines.draws import LINES
from ecsgl.render.features.mesh.draws import draw_specs
from ecsgl.render.features.particles.draws import PARTICLES
from ecsgl.render.features.skinning.draws import SKINNING
from ecsgl.render.features.two_d.draws import TWO_D
from ecsgl.render.features.volumes.draws import VOLUMES
from ecsgl.render.lights.table import LightTable
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.render_view import ViewServices
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

# Their GLSL runs in this order too: overlays paint over a sprite's image. Those that make several
# specs of one come late, so that the copies have all that the others add.
FEATURES = (CUSTOM, SKINNING, TWO_D, VOLUMES, INSTANCES, PARTICLES, LINES)


def make_services(
    world: World, transforms: DrawnTransforms, resources: Resources, time: Value[float]
) -> ViewServices:
    shapes = [feature.shape for feature in FEATURES if feature.shape]
    scene = RenderWorld(world, transforms, resources.device, shapes, time)
    scene.tables = [feature.table(scene, resources) for feature in FEATURES if feature.table]
    scene.tables.append(LightTable(scene))
    build = partial(draw_specs, [feature.draws for feature in FEATURES])
    splitters = [split for feature in FEATURES for split in feature.splitters]
    expanders = [feature.expander for feature in FEATURES if feature.expander]
    return ViewServices(scene, resources, build, splitters, expanders)
