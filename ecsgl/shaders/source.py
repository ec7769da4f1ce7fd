"""GLSL source, and the preprocessor that assembles it from templates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from ecsgl.components.material.snippets import Code, Snippet
from ecsgl.shaders.quoting import Quoter
from ecsgl.shaders.scoping import without_macros

FIXED_ROWS = 2  # Every material has these; the blocks of its layout follow.
_USERS_CODE = ("lights", "user_vertex_functions", "user_pixel_functions")


class Source(NamedTuple):
    vertex: str
    fragment: str
    geometry: str | None
    snippets: list[Snippet]  # The users' that it holds, as its markers number them.

    def __str__(self) -> str:
        stages = zip(self._fields[:3], self, strict=False)
        return "\n".join(f"// ---- {name} ----\n{text}" for name, text in stages if text)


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
    """`stages` names the vertex, the fragment and perhaps the geometry shader.

    A name, there or in `#include <name>`, is that of an insert, or else of a file in `glsl/`.
    """

    def fill(name: str) -> str:
        if name in _USERS_CODE:
            return without_macros(defines, inserts[name])
        text = inserts[name] if name in inserts else template(__file__, name)
        return re.sub(r"^ *#include <(\w+)>\n", lambda m: fill(m[1]), text, flags=re.MULTILINE)

    head = "#version 330 core\n" + "".join(f"#define {k} {v:d}\n" for k, v in defines.items())
    vertex, fragment, *geometry = (head + fill(name) for name in stages)
    return Source(vertex, fragment, geometry[0] if geometry else None, quoter.snippets)


@cache
def template(module: str, name: str) -> str:
    """A file in the folder `glsl` beside a module's `__file__`."""
    return (Path(module).parent / "glsl" / f"{name}.glsl").read_text("utf-8")
