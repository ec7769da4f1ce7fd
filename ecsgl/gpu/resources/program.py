"""A compiled program, with its tables, blocks and samplers at fixed binding points."""

from __future__ import annotations

import re
from itertools import chain, count
from typing import Any

import moderngl

from ecsgl.core.errors import GraphicsError, ShaderError
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.resource import Resource
from ecsgl.gpu.state import SCRATCH_UNIT
from ecsgl.shaders.quoting import explain, explain_section
from ecsgl.shaders.source import ShaderKey, Source

# What the renderer binds itself: the units below the scratch one, clear of those that users take.
_OWN = "entity_table origin_table datum_table material_table shadow_atlas scene_depth ground"
_OWN += " light_table tile_table sky_visibility cell_table light_map"
_OWN += " backdrop_color backdrop_nearness"
_OWN += " peeled_ peel_keys_ row_order particle_order"
UNITS = {name: SCRATCH_UNIT - place for place, name in enumerate(_OWN.split(), 1)}
BLOCKS = {"View": 0, "Lights": 1, "Shadows": 2}
SHADOW_CUTOFF = 0.5  # Glass casts a shadow where it lets a smaller share of the light through.
# What a pass sets for all of its draws, with the values that they start at.
PASS_UNIFORMS: dict[str, Any] = {
    "view_rect": (0, 0, 1, 1),  # The view's part of `ground`,
    "depths_rect": (0, 0, 1, 1),  # and of `scene_depth`.
    "late_background": (0, 0, 0, 0),  # What a later pass will put behind glass.
    "shadow_cutoff": SHADOW_CUTOFF,
    "blends_srgb": False,  # Whether programs that can are to blend sRGB values as they are.
}
_SAMPLER = r"uniform [iu]?sampler\w+"


class Program(Resource):
    def __init__(self, device: Device, key: ShaderKey) -> None:
        self._device = device
        self.source = source = key.source()
        try:
            self.gl = device.keep(device.gl.program(source.vertex, source.fragment))
        except moderngl.Error as error:
            device.free_abandoned()
            device.check("compile a program")  # A want of memory is not the code's fault.
            raise _blame(device, str(error), source, key) from None
        self.members: dict[str, Any] = {name: self.gl[name] for name in self.gl}
        self.values: dict[str, object] = {}  # What its uniforms were last set to.
        self.pass_uniforms = tuple(PASS_UNIFORMS.keys() & self.members.keys())
        self.units = dict(UNITS)
        free = chain(range(min(UNITS.values())), count(SCRATCH_UNIT + 1))
        # Even one that no draw binds needs a unit of its own: two types may not share one.
        device.raw("UseProgram", self.gl.glo)
        for name in filter(self.members.__contains__, _declared(_SAMPLER, str(source))):
            unit = self.units[name] = UNITS[name] if name in UNITS else next(free)
            # moderngl silently ignores a value for the types of sampler that it does not know.
            device.raw("Uniform1i", self.members[name].location, unit)
        if "far_z" in self.members:
            self.members["far_z"].value = 0.0 if device.precise_depth else -1.0
        for name in BLOCKS.keys() & self.members.keys():
            self.members[name].binding = BLOCKS[name]

    def takes(self, attribute: str) -> bool:
        return isinstance(self.members.get(attribute), moderngl.Attribute)

    def release(self) -> None:
        self._device.discard(self.gl)


def _declared(kind: str, glsl: str) -> list[str]:
    lists = re.findall(rf"^{kind} ([\w, ]+);", glsl, re.MULTILINE)
    return list(dict.fromkeys(name for names in lists for name in names.split(", ")))


def _blame(device: Device, log: str, source: Source, key: ShaderKey) -> GraphicsError:
    stage = re.search(r"(vertex|fragment)_shader", log)
    if report := stage and explain_section(log, getattr(source, stage[1])):
        return GraphicsError(f"{device.name} could not compile ecsgl's own {report}")
    if report := stage and explain(log, getattr(source, stage[1]), source.snippets):
        return ShaderError(report, key.code)
    report = f"{device.name} could not compile a program: {log.strip()}"
    if "Linker" in log:
        report += f"\n{_limits(device)}"
    return ShaderError(report, key.code) if key.code else GraphicsError(report)


def _limits(device: Device) -> str:
    """Generated code links unless it needs too much, which each driver says in its own way."""
    info = device.info
    return (
        f"A draw may need more than this driver has: {info['GL_MAX_VERTEX_ATTRIBS']} vertex inputs "
        "(the mesh's arrays, the shader's attributes, overlays' values, 4 for Instances and 1 for "
        f"the entity), {info['GL_MAX_TEXTURE_IMAGE_UNITS']} textures (maps, samplers, columns that "
        "feed uniforms, overlays, lights' images, up to 4 of ecsgl's, and the mesh's arrays if it "
        "is drawn as lines or has labels), and "
        f"{info['GL_MAX_FRAGMENT_INPUT_COMPONENTS']} numbers passed to each pixel. "
        "Use fewer, or pack several values into one vec4 or one texture."
    )
