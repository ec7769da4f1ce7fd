"""Shader composition: the core, the channels and the features fill the templates' hook points."""

from __future__ import annotations

from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import Source, assemble, sections

# In the order in which they run. Each is an `#include <name>` in the templates.
HOOKS = (
    "vertex_declarations",
    "vertex_entry",  # It may change `in_slot`, if its entries are not slots.
    "vertex_input",  # `position`, `normal`, `tangent`, `uv` and `color` have just been read.
    "vertex_deform",  # Before the user's vertex snippet.
    "vertex_instance",  # After it. `deformed` is the position, counted from no datum.
    "vertex_end",  # `gl_Position` and the varyings `v` have been written.
    "primitive_declarations",  # These three are only in a shader that pulls its vertices.
    "primitive_main",  # It runs corners and places the vertex, unless the faces are filled.
    "primitive_end",
    "pixel_extensions",
    "pixel_declarations",
    "pixel_start",
    "base_color",  # It may change `color`.
    "surface_channels",  # It may change the surface `s`, before the user's surface snippet.
    "lobe_declarations",  # These six are only in a physical material's: see lighting.glsl.
    "lobe_start",  # The surface is final. It may change `dielectric_f0`.
    "direct_base",  # For one light. It may change `specular`, `dielectric`, `metal` and `under`.
    "direct_layers",  # It may change their sum, `shade`.
    "ambient_base",  # For light from all around: `dielectric`, `metal`, `passes` and `under`.
    "ambient_layers",  # It may change their sum, `around`, and the light from `behind`.
    "after_lighting",  # It may change the colour `lit`.
    "pixel_end",  # After the last derivative, so it may discard.
    "ids_end",  # Only in the id pass, whose outputs have been written.
)
_OPTIONAL = ("offset", "local", "normal", "uv", "material", "slot")  # The core fills these.


class ShaderBuilder:
    def __init__(self) -> None:
        self.quoter = Quoter()
        # If it pulls its vertices, what a point, a segment or a triangle is drawn as: 1 triangle,
        # or 2 for each quad. See pulling.py.
        self.triangles = 0
        self._defines: dict[str, int] = {}
        self._varyings: dict[str, str] = {}
        self._inserts = dict.fromkeys(HOOKS, "")

    def define(self, **macros: int) -> None:
        """Their names are put in capitals."""
        self._defines |= {name.upper(): value for name, value in macros.items()}

    def vary(self, *declarations: str, when: object = True) -> None:
        """Add members to `v`. Rasterisers pay for each, and less for a flat one."""
        if when:
            self._varyings |= {one.split()[-1]: one for one in declarations}

    def add(self, **inserts: str) -> None:
        """Append GLSL to hooks, or to names that other GLSL includes.

        The name of a template, such as `fragment`, takes that template's place.
        """
        for name, text in inserts.items():
            self._inserts[name] = self._inserts.get(name, "") + text

    def use(self, module: str, *files: str) -> None:
        """`add` the sections of files in `glsl/` beside `module`. Each follows `#pragma name`."""
        for file in files:
            self.add(**sections(module, file))

    def source(self) -> Source:
        self.define(**{f"has_{name}": name in self._varyings for name in _OPTIONAL})
        members = "".join(f"    {member};\n" for member in self._varyings.values())
        inserts = self._inserts | {"varyings": members}
        # For impostors: see pixel.glsl.
        smooth = [name for name, one in self._varyings.items() if "flat " not in one]
        inserts["own_varyings"] = members.replace("flat ", "")
        inserts["copy_varyings"] = "".join(f"    v.{n} = given_.{n};\n" for n in self._varyings)
        inserts["slide_varyings"] = "".join(f"    SLIDE(v.{name});\n" for name in smooth)
        source = assemble(["vertex", "fragment"], self._defines, inserts, self.quoter)
        if not self.triangles:
            return source
        from ecsgl.shaders.pulling import pulling

        return pulling(source, inserts, self._varyings, self.triangles)
