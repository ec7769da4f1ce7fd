"""Lights, their shadows and what surrounds a scene."""

import ecsgl as eg
from tests.never_stale.machine import Machine, edit
from tests.never_stale.model import Kind
from tests.never_stale.rules.materials import TEXTURES

LIGHT = {"color": ("white", "orange"), "intensity": (0.6, 0.2, 0)}
AIMED = {"direction": ((0, 0, -1), (1, -1, -1))}
CASTING = {"shadows": (True, True, True, False), "shadow_size": (64, 32), "softness": (1.5, 0)}
SUN = LIGHT | AIMED | CASTING | {"angular_radius": (0, 10)}
POINT = LIGHT | CASTING | {"range": (None, 2), "radius": (0, 0.3)}
SPOT = POINT | AIMED | {"angle": (45, 80), "inner_angle": (0, 30)}
PANORAMA = {"image": (None, TEXTURES), "sky": (True, False), "blur": (0, 0.5)}
WEATHER = {"elevation": (40, 3, -30), "azimuth": (180, 20), "haze": (0.2, 1), "clouds": (0.5, 0)}
SKY = LIGHT | WEATHER | {"ground": ("grey", "green"), "shadows": (False,)}
FOG = {"color": (None, "pink"), "density": (0.1, 0.4), "start": (0, 2), "end": (None, 4)}


class Stripes(eg.Light):
    """A user's own light, with a number, a texture and its entity's place among its uniforms."""

    glsl = """
        direction = vec3(0, 0.6, 0.8);
        radiance = color * (1.0 + sin(pitch * position.x + place.x)) * texture(gel, vec2(0.3)).rgb;
    """

    def __init__(self, pitch, gel, **settings):
        super().__init__(**settings)
        self.pitch, self.gel = pitch, gel

    def uniforms(self, pose):
        return {**super().uniforms(pose), "pitch": self.pitch, "place": pose[:, 3], "gel": self.gel}


class Lights(Machine):
    kinds = (
        Kind(eg.DirectionalLight, LIGHT | AIMED, chance=0.15),
        Kind(eg.AmbientLight, LIGHT),
        Kind(Stripes, LIGHT | {"pitch": (2, 5), "gel": (TEXTURES,)}, chance=0.2),
        Kind(eg.HemisphereLight, LIGHT | {"ground": ("black", "green")}),
    )


class Lamps(Machine):
    """Enough of them have a range to be binned."""

    kinds = (
        Kind(eg.PointLight, LIGHT | {"range": (2, 4, 1, None)}, chance=0.6),
        Kind(eg.SpotLight, LIGHT | AIMED | {"range": (3, 2), "angle": (80, 45)}, chance=0.3),
    )

    @edit(weight=4)
    def assign_in_bulk(self):
        specs = {self.real(spec): spec for spec in self.in_use(eg.PointLight)}
        name = self.pick(["intensity", "color", "range"])
        for spec in specs.values():
            spec.values[name] = self.pick(v for v in self.kind_of[spec].fields[name] if v)
        with self.world.query(eg.PointLight) as (lights,):
            if len(lights):
                setattr(lights, name, [specs[light].values[name] for light in lights])


class Shadows(Machine):
    kinds = (
        Kind(eg.DirectionalLight, SUN, chance=0.15),
        Kind(eg.PointLight, POINT, chance=0.08),
        Kind(eg.SpotLight, SPOT, chance=0.08),
    )

    def populate(self):
        """A sun, and a wall for its shadows to fall on."""
        super().populate()
        self.put(self.things[0], self.new(Shadows.kinds[0]))
        self.put(self.things[1], self.new(Kind(wall, {}, slot="Mesh")))


class Surroundings(Machine):
    kinds = (
        Kind(eg.Environment, LIGHT | PANORAMA),
        Kind(eg.Sky, SKY, chance=0.1),
        Kind(eg.Fog, FOG, chance=0.15),
    )

    def populate(self):
        super().populate()
        self.put(self.things[0], self.new(self.kind(eg.Environment)))


class Daylight(Machine):
    """A sky whose sun casts shadows, and may set."""

    kinds = (Kind(eg.Sky, SKY | {"shadows": (True, True, False), "shadow_size": (64, 32)}),)

    def populate(self):
        super().populate()
        self.put(self.things[2], self.new(Daylight.kinds[0]))
        self.put(self.things[3], self.new(Kind(wall, {}, slot="Mesh")))


def wall():
    return eg.Mesh([(-3, -3, -1), (3, -3, -1), (3, 3, -1), (-3, 3, -1)], [(0, 1, 2, 3)])
