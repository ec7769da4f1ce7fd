"""Lights in programs: their part of the key, and the GLSL that calls each one's snippet."""

from typing import NamedTuple

from ecsgl.components.material.snippets import Snippet, as_name
from ecsgl.core.errors import BadValueError
from ecsgl.shaders.quoting import Quoter

_SURFACE = "vec3 position, vec3 normal, vec3 reflection, float roughness"
_OUTPUTS = ("direction", "radiance", "ambient", "reflected")
# Every read of the block goes through `light_row`, which a program may define first.
_BLOCK = """#ifndef light_row
layout(std140) uniform Lights {{ vec4 light_data[{rows}]; }};
#define light_row(row) light_data[row]
#endif
"""

UNROLLED = 4  # Up to this many lights, their count is part of the key. Beyond, it is a uniform.


class LightKind(NamedTuple):
    """Lights that share their GLSL. Each field of each light takes one vec4 of the light block."""

    name: str
    glsl: str
    fields: tuple[tuple[str, int], ...]  # Name, and number of floats.
    capacity: int
    samplers: tuple[str, ...] = ()
    shadows: bool = False  # If so, its last field numbers it among the lights that cast them.
    sky: bool = False
    relative: bool = True  # Whether its positions count from the eye's datum.

    @staticmethod
    def capacity_for(count: int) -> int:
        return count if count <= UNROLLED else 1 << (count - 1).bit_length()

    @property
    def size(self) -> int:
        """In vec4s: the count, then the lights."""
        return 1 + self.capacity * len(self.fields)


def sampler_name(kind: int, name: str) -> str:
    return f"light_{kind}_{name}"


def light_code(kinds: tuple[LightKind, ...], quote: Quoter, *, sky: bool) -> str:
    """Defines `gather_light`, which hands every light, or every sky, to `receive`."""
    functions, calls, start = [], [], 0
    for number, kind in enumerate(kinds):
        if kind.sky or not sky:
            functions.append(_function(number, kind, quote, shadows=kind.shadows and not sky))
            count = kind.capacity if kind.capacity <= UNROLLED else f"int(light_row({start}).x)"
            roughness = f"light_row({start}).y" if sky else "roughness"
            arguments = f"{start + 1} + i * {len(kind.fields)}, position, normal, reflection"
            loop = f"for (int i = 0; i < {count}; i++)"
            calls.append(f"    {loop} light_{number}({arguments}, {roughness});\n")
        start += kind.size
    block = _BLOCK.format(rows=start) if kinds else ""
    return "".join([block, *functions, f"void gather_light({_SURFACE}) {{\n", *calls, "}\n"])


def _check_names(kind: LightKind) -> None:
    fields = kind.fields[:-1] if kind.shadows else kind.fields
    for name in (*dict(fields), *kind.samplers):
        label = f"{kind.name}'s uniform {name!r}"
        if name in (*_OUTPUTS, "reflection", "roughness"):
            raise BadValueError(f"{label} has a name that its GLSL sees already. Try 'my_{name}'.")
        if name != "color":
            as_name(label, name)


def _function(number: int, kind: LightKind, quote: Quoter, *, shadows: bool) -> str:
    _check_names(kind)
    snippet = Snippet(kind.glsl, f"{kind.name}.glsl")
    samplers = [sampler_name(number, name) for name in kind.samplers]
    own = [f"{'float' if width == 1 else f'vec{width}'} {name}" for name, width in kind.fields]
    own += [f"sampler2D {name}" for name in kind.samplers]
    values = [
        f"light_row(first + {i}).{'xyzw'[:width]}" for i, (_, width) in enumerate(kind.fields)
    ]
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
            if shadows
            else "",
            f"    receive(direction, radiance, ambient, {reflected});\n}}\n",
        ]
    )
