"""Users' GLSL: where each piece came from, and all that a shader declares."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, brief, suggest

STAGES = ("common", "vertex", "surface", "fragment")
MAX_FILE_BYTES = 2**20

_TAKEN = frozenset(
    """position normal color attribute const uniform varying layout centroid flat smooth
    noperspective break continue do for while switch case default if else in out inout float int
    uint void bool true false invariant discard return struct lowp mediump highp precision common
    partition active asm class union enum typedef template this packed goto inline noinline
    volatile public static extern external interface long short double half fixed unsigned superp
    input output filter sizeof cast namespace using texture""".split()  # noqa: SIM905
)
_TYPES = ("vec", "mat", "sampler")  # Few names have one, so the pattern is seldom compiled.
_TYPE = r"[biu]?((vec|mat)[234](x[234])?|sampler([123]D|Cube|Buffer)\w*)"


class Snippet(NamedTuple):
    text: str = ""
    origin: str = ""  # For messages: "Shader.vertex", or a file.
    first_line: int = 1

    def mentions(self, *names: str) -> bool:
        return not _words(self.text).isdisjoint(names)


@lru_cache(maxsize=256)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", without_comments(text)))


@lru_cache(maxsize=256)
def _macro_words(text: str) -> frozenset[str]:
    return _words(" ".join(re.findall(r"#\s*define\b.*", without_comments(text))))


def without_comments(text: str) -> str:
    """Spaces take their place, so that all else stays in its own."""
    comment = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    return re.sub(comment, lambda found: " " * len(found[0]), text, flags=re.DOTALL)


Declarations = tuple[tuple[str, str], ...]  # Names and types.


class Code(NamedTuple):
    """What a program's text needs of a shader. Values are no part of it."""

    common: Snippet = Snippet()
    vertex: Snippet = Snippet()
    surface: Snippet = Snippet()
    fragment: Snippet = Snippet()
    attributes: Declarations = ()
    varyings: Declarations = ()
    uniforms: Declarations = ()
    samplers: Declarations = ()  # A type of "" follows the texture's.

    def mentions(self, *names: str) -> bool:
        return any(getattr(self, stage).mentions(*names) for stage in STAGES)

    def uses(self, stage: str, *names: str) -> bool:
        """Whether a stage may touch a name, itself or through a macro of `common`."""
        snippet: Snippet = getattr(self, stage)
        return snippet.mentions(*names) or (
            bool(snippet.text) and not _macro_words(self.common.text).isdisjoint(names)
        )

    def vertex_only(self) -> Code:
        return self._replace(surface=Snippet(), fragment=Snippet())

    @property
    def runs(self) -> bool:
        """Whether any stage has a snippet."""
        return bool(self.vertex.text or self.surface.text or self.fragment.text)

    @property
    def names(self) -> list[str]:
        groups = self.attributes, self.varyings, self.uniforms, self.samplers
        return [name for group in groups for name, _ in group]

    @property
    def timed(self) -> bool:
        return self.mentions("time") and "time" not in self.names


def as_name(label: str, value: Any) -> str:
    """Names go into GLSL, so nothing but an identifier is let through."""
    name = checks.text(label, value)
    plain = name.isascii() and name.isidentifier() and all(name.split("_"))
    if not plain or name[:3] == "gl_":
        raise BadValueError(
            f"{label} must be letters, digits and single underscores: {brief(name)}."
        )
    if name in _TAKEN or (any(word in name for word in _TYPES) and re.fullmatch(_TYPE, name)):
        raise BadValueError(
            f"{label} cannot be {name!r}, which GLSL or ecsgl uses. Try 'my_{name}'."
        )
    return name


def read_sections(path: Path) -> dict[str, Snippet]:
    """The snippets in a file, each after a line such as `#pragma vertex`.

    What comes before the first such line is `common`; with none at all, the file is `fragment`.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadValueError(f"It is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    if any("\0" in line for line in lines):
        raise BadValueError("It is not UTF-8 text. Save it as that.")
    starts = {}
    for number, line in enumerate(lines):
        if found := re.fullmatch(r"\s*#\s*pragma\s+(\w+)\s*(//.*)?", line):
            stage = found[1].lower()
            if stage not in STAGES or stage in starts:
                problem = (
                    "comes twice." if stage in starts else f"is unknown.{suggest(stage, STAGES)}"
                )
                raise BadValueError(f"Line {number + 1}: the section {stage!r} {problem}")
            starts[stage] = number + 1
    if not starts:
        return {"fragment": Snippet("\n".join(lines), str(path))}
    if "common" not in starts:
        starts = {"common": 0} | starts
    elif without_comments("\n".join(lines[: min(starts.values()) - 1])).strip():
        raise BadValueError("There is code before the first section. Move it into `common`.")
    stops = [*(start - 1 for start in list(starts.values())[1:]), len(lines)]
    return {
        stage: Snippet("\n".join(lines[start:stop]), str(path), start + 1)
        for (stage, start), stop in zip(starts.items(), stops, strict=True)
    }
