"""Users' shaders, the columns that feed them, and views' effects."""

import numpy as np

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.materials import TEXTURES
from tests.never_stale.rules.meshes import CORNERS, FACES
from tests.never_stale.rules.placement import COLORS
from tests.own_gl import Card


@eg.component
class Glow:
    level: float = 0.25


def shader(**snippets):
    return eg.Shader(uniforms={"level": 0.5, "trim": "white"}, samplers=["pattern"], **snippets)


def shaded(**values):
    """Not of the kind `Material`, whose rules would take its sampler's texture away."""
    return eg.Material(**values)


class Ink(eg.Pass):
    reads = ("color", "ids")
    _SHADER = eg.Shader(
        uniforms={"width": 1.0},
        fragment="if (ids(uv).x != ids(uv + width / size).x) color = vec4(0, 0, 0, 1);",
    )

    def __init__(self, width):
        self.width = width

    def draw(self, frame):
        inputs = {"picture": frame.read("color"), "ids": frame.read("ids"), "width": self.width}
        frame.shade(self._SHADER, frame.write("color"), inputs)


def effect(uniforms, textures):
    return eg.Effect(GRADE, uniforms=uniforms, textures=textures)


SHADER = {
    "vertex": ("", "position.x += level;"),
    "fragment": ("color.g = level;", "color.rgb *= level * trim.rgb + texture(pattern, uv).rgb;"),
    "reach": (None, 1),
}
UNIFORMS = ({}, {"level": 1.0}, {"trim": "red"}, {"level": Glow.level}, {"level": Glow.level})
SHADED = {
    "color": COLORS,
    "shader": (Kind(shader, SHADER),),
    "uniforms": UNIFORMS,
    "textures": ({"pattern": TEXTURES},),
}
LEVELS = (0.0, 0.6, 1.0)
HEATS = (np.array([0, 1, 0.2, 0.7]), np.ones(4), np.array([1, 0, 0, 0.5]))


def heated(heat, positions):
    return eg.Mesh(positions, FACES[0], attributes={"heat": heat})


def thermal(source, fragment):
    """The shader comes with its mesh, since it fits no other."""
    shader = eg.Shader(attributes={"heat": "float"}, fragment=fragment)
    return eg.Painted(source, eg.Material(shader=shader, lit=False, double_sided=True))


HEATED = Kind(heated, {}, values=lambda pick: {"heat": pick(HEATS), "positions": CORNERS})
THERMAL = {"source": HEATED, "fragment": "color.g = heat;"}

GRADE = "color.rgb = gain * color.bgr + 0.2 * texture(grain, uv).rgb;"
GRADES = Kind(
    effect, {}, values=lambda _: {"uniforms": {"gain": 1.0}, "textures": {"grain": TEXTURES}}
)
TONE_MAPS = Kind(eg.ToneMap, {"exposure": (1, 0.5, 2)})
SMOOTHING = Kind(eg.FXAA, {})
OCCLUSIONS = Kind(eg.AmbientOcclusion, {"strength": (1, 4)})
BLOOMS = Kind(eg.Bloom, {"strength": (0.2, 0.6)})
DOMES = Kind(eg.EyeDome, {"strength": (1, 3), "radius": (1, 3)})
INKS = Kind(Ink, {"width": (1.0, 3.0)})
CHAINS = ([], [TONE_MAPS], [GRADES], [SMOOTHING], [GRADES, TONE_MAPS], [TONE_MAPS, SMOOTHING])
CHAINS += ([BLOOMS, TONE_MAPS], [INKS], [OCCLUSIONS], [OCCLUSIONS, BLOOMS], [DOMES])


class Shaders(Machine):
    kinds = (
        Kind(shaded, SHADED, chance=0.6, slot="Material"),
        Kind(Glow, {"level": LEVELS}, chance=0.6, shared=False),
        Kind(thermal, {}, values=lambda _: THERMAL, chance=0.25, slot="Mesh"),
    )

    @edit(weight=6)
    def change_an_attribute(self):
        if meshes := self.in_use(heated):
            spec, heat = self.pick(meshes), self.pick(HEATS)
            if self.coin():
                spec.values["heat"] = heat
                self.real(spec).attributes = {"heat": heat}
            else:
                editing = self.real(spec).edit("heat", slice(1, 3))
                self.paint(spec, "heat", slice(1, 3), self.pick(LEVELS), editing)

    @edit(weight=8)
    def set_one_uniform(self):
        if materials := self.in_use(shaded):
            spec, level = self.pick(materials), self.pick([*LEVELS, Glow.level])
            spec.values["uniforms"] = spec.values["uniforms"] | {"level": level}
            self.real(spec).uniforms["level"] = level

    @edit(weight=8)
    def feed_in_bulk(self):
        with self.world.query(Glow) as (batch,):
            batch.level[:] = level = self.pick(LEVELS)
        for thing in self.things:
            if "Glow" in thing.held:
                thing.held["Glow"].values["level"] = level


class Cards(Machine):
    kinds = (Kind(Card, {"half": (0.2, 0.4)}, chance=0.3, slot="Mesh"),)

    def carried(self):
        """A billboard is refused on a drawable with its own GL."""
        return [kind for kind in super().carried() if kind.type is not eg.Billboard]


class Effects(Machine):
    @edit(weight=4)
    def chain_effects(self):
        self.set_on_a_view("effects", self.pick(CHAINS))

    @edit(weight=8)
    def adjust_an_effect(self):
        if effects := self.in_use(effect):
            spec, gain = self.pick(effects), self.pick(LEVELS)
            spec.values["uniforms"] = {"gain": gain}
            self.real(spec).uniforms["gain"] = gain
