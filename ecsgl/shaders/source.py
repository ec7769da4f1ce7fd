"""GLSL source, and the preprocessor that assembles it from templates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from ecsgl.components.material.snippets import Code, Snippet
from ecsgl.shaders.quoting import Quoter, marked

FIXED_ROWS = 2  # Every material has these; the blocks of its layout follow.
_USERS_CODE = ("lights", "user_vertex_functions", "user_pixel_functions")


class Source(NamedTuple):
    vertex: str
    fragment: str
    snippets: list[Snippet]  # The users' that it holds, as its markers number them.
    triangles: int = 0  # As in `ShaderBuilder`.

    def __str__(self) -> str:
        stages = zip(self._fields[:2], self, strict=False)
        return "\n".join(f"// ---- {name} ----\n{text}" for name, text in stages)


class ShaderKey(Hashable, Protocol):
    """A hashable value that decides the text of a program."""

    @property
    def code(self) -> Code | None:
        """The user's shader, which is blamed if the program does not compile."""

    def canonical(self) -> Self:
        """The key without the options that make no difference, so that more draws share it."""

    def source(self) -> Source:
        """The GLSL 3.30 of a canonical key."""


def assemble(
    stages: Sequence[str], defines: Mapping[str, int], inserts: Mapping[str, str], quoter: Quoter
) -> Source:
    """`stages` names the vertex and the fragment shader."""
    guarded = {k: _without_macros(defines, inserts[k]) for k in _USERS_CODE if k in inserts}
    defines = {"TILED": 0, **defines}
    head = "#version 330 core\n" + "".join(f"#define {k} {v:d}\n" for k, v in defines.items())
    vertex, fragment = (head + expand(name, {**inserts, **guarded}) for name in stages)
    return Source(vertex, fragment, quoter.snippets)


def _without_macros(macros: Mapping[str, int], text: str) -> str:
    """`text`, in which the names of the generator's macros are free for the user."""
    names = sorted(macros.keys() & set(re.findall(r"\w+", text)))
    hidden = "".join(f"#undef {name}\n" for name in names)
    return hidden + text + "".join(f"#define {name} {macros[name]:d}\n" for name in names)


def expand(name: str, inserts: Mapping[str, str]) -> str:
    """A name, here or in `#include <name>`, is that of an insert, or else of a file in `glsl/`."""
    text = inserts[name] if name in inserts else template(__file__, name)
    if name in _USERS_CODE:
        return text
    return re.sub(r"^ *#include <([\w/]+)>\n", lambda m: expand(m[1], inserts), text, flags=re.M)


@cache
def template(module: str, name: str) -> str:
    """A file in the folder `glsl` beside a module's `__file__`."""
    return (Path(module).parent / "glsl" / f"{name}.glsl").read_text("utf-8")


def sections(module: str, name: str) -> dict[str, str]:
    """The parts of a `template` by name. Each follows `#pragma name`."""
    head, *parts = re.split(r"^#pragma (\w+)\n", template(module, name), flags=re.MULTILINE)
    found, line = {}, 1 + head.count("\n")
    for hook, text in zip(parts[::2], parts[1::2], strict=True):
        found[hook] = marked(text, f"{name}.glsl", line + 1)
        line += 1 + text.count("\n")
    return found
