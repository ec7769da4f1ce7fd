"""Lights in programs: their part of the key, and the GLSL that calls each one's snippet."""

from typing import NamedTuple

from ecsgl.components.material.snippets import Snippet, as_name
from ecsgl.core.errors import BadValueError
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.source import template

_SURFACE = "vec3 position, vec3 normal, vec3 reflection, float roughness"
_OUTPUTS = ("direction", "radiance", "ambient", "reflected")
# Every read of the block goes through `light_row`, which a program may define first.
_BLOCK = """#ifndef light_row
layout(std140) uniform Lights {{ vec4 light_data[{rows}]; }};
#define light_row(row) light_data[row]
#endif
"""

# One or two lights of a kind are written out: a loop is much slower on a software driver. Any more
# share one program, which loops over the light block, or over the pixel's cell of the view.
UNROLLED, LOOPED, BINNED = 2, 0, -1
BLOCK_ROWS = 1024  # The most that every driver allows a uniform block.


class LightKind(NamedTuple):
    """Lights that share their GLSL. Each field of each light takes one vec4 of the light block."""

    name: str
    glsl: str
    fields: tuple[tuple[str, int], ...]  # Name, and number of floats.
    capacity: int  # Their number if they are unrolled, or else LOOPED or BINNED.
    samplers: tuple[str, ...] = ()
    shadows: bool = False  # If so, its last field numbers it among the lights that cast them.
    sky: bool = False
    relative: bool = True  # Whether its positions count from the eye's datum.
    after: str = ""  # GLSL that runs on a surface after its snippet and its shadow.

    def holding(self, count: int) -> "LightKind":
        return self._replace(capacity=count if count <= UNROLLED else LOOPED)

    @property
    def unrolled(self) -> bool:
        return self.capacity > 0

    @property
    def size(self) -> int:
        """Its rows at a fixed place in the block: the grid of its cells; or else its count, its
        sky's blur and its first row, and then the lights if they are unrolled."""
        return 5 if self.capacity == BINNED else 1 + self.capacity * len(self.fields)


def block_rows(kinds: tuple[LightKind, ...]) -> int:
    looped = any(kind.capacity == LOOPED for kind in kinds)
    return BLOCK_ROWS if looped else min(BLOCK_ROWS, sum(kind.size for kind in kinds))


def sampler_name(kind: int, name: str) -> str:
    return f"light_{kind}_{name}"


def light_code(kinds: tuple[LightKind, ...], quote: Quoter, *, sky: bool) -> str:
    """Defines `gather_light`, which hands every light, or every sky, to `receive`."""
    functions, calls, start = [], [], 0
    for number, kind in enumerate(kinds):
        if kind.sky or not sky:
            functions.append(_function(number, kind, quote, sky=sky))
            roughness = f"light_row({start}).y" if sky else "roughness"
            loop, first = _loop(kind, start)
            call = f"light_{number}({first}, position, normal, reflection, {roughness});"
            calls.append(f"    {loop} {call}\n")
        start += kind.size
    block = _BLOCK.format(rows=block_rows(kinds)) if kinds else ""
    if not sky and any(kind.capacity == BINNED for kind in kinds):
        block += template(__file__, "cells")
    return "".join([block, *functions, f"void gather_light({_SURFACE}) {{\n", *calls, "}\n"])


def _loop(kind: LightKind, start: int) -> tuple[str, str]:
    """A `for` over its lights, and the first row of each."""
    if kind.capacity == BINNED:
        return (
            f"for (LightCell_ i = light_cell({start}, position); i.next < i.stop; i.next++) "
            "for (uvec4 bits = cell_lights(i); bits != uvec4(0);)",
            f"i.lights + take_light(i, bits) * {len(kind.fields)}",
        )
    count, first = (f"int(light_row({start}).{item})" for item in "xz")
    if kind.unrolled:
        count, first = str(kind.capacity), str(start + 1)
    return f"for (int i = 0; i < {count}; i++)", f"{first} + i * {len(kind.fields)}"


def _check_names(kind: LightKind) -> None:
    fields = kind.fields[:-1] if kind.shadows else kind.fields
    for name in (*dict(fields), *kind.samplers):
        label = f"{kind.name}'s uniform {name!r}"
        if name in (*_OUTPUTS, "reflection", "roughness"):
            raise BadValueError(f"{label} has a name that its GLSL sees already. Try 'my_{name}'.")
        if name != "color":
            as_name(label, name)


def _function(number: int, kind: LightKind, quote: Quoter, *, sky: bool) -> str:
    _check_names(kind)
    snippet = Snippet(kind.glsl, f"{kind.name}.glsl")
    samplers = [sampler_name(number, name) for name in kind.samplers]
    own = [f"{'float' if width == 1 else f'vec{width}'} {name}" for name, width in kind.fields]
    own += [f"sampler2D {name}" for name in kind.samplers]
    row = "table_row(light_table, " if kind.capacity == BINNED else "light_row("
    values = [f"{row}first + {i}).{'xyzw'[:width]}" for i, (_, width) in enumerate(kind.fields)]
    parameters = ", ".join([_SURFACE, *(f"inout vec3 {name}" for name in _OUTPUTS), *own])
    position = "position" if kind.relative else "position + eye_datum"
    given = [position, "normal, reflection, roughness", *_OUTPUTS, *values, *samplers]
    arguments = ", ".join(given)
    reflected = "reflected" if snippet.mentions("reflected") else "ambient"
    return "".join(
        [
            *(f"uniform sampler2D {name};\n" for name in samplers),
            f"void shine_{number}({parameters}) {{{{\n{quote(snippet)}}}}}\n",
            f"void light_{number}(int first, {_SURFACE}) {{\n",
            f"    vec3 {', '.join(f'{name} = vec3(0)' for name in _OUTPUTS)};\n",
            f"    shine_{number}({arguments});\n",
            f"    radiance *= unshadowed(int({values[-1]}), position, direction);\n"
            if kind.shadows and not sky
            else "",
            f"    {kind.after}\n" if kind.after and not sky else "",
            f"    receive(direction, radiance, ambient, {reflected});\n}}\n",
        ]
    )
