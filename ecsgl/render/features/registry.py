"""The built-in features."""

from ecsgl.render.features.instances.draws import InstanceDraws
from ecsgl.render.features.lines.draws import LineDraws
from ecsgl.render.features.skinning.draws import SkinningDraws
from ecsgl.render.features.two_d.draws import Draws2D
from ecsgl.render.features.volumes.draws import VolumeDraws

# Their GLSL runs in this order too: overlays paint over a sprite's image. Those that make several
# specs of one come last, so that the copies have all that the others add.
DRAW_HOOKS = (SkinningDraws(), Draws2D(), VolumeDraws(), InstanceDraws(), LineDraws())
