"""The user's own GLSL, set into the generated programs."""

from __future__ import annotations

import math
import warnings
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from ecsgl.components.material import uniforms as values
from ecsgl.components.material.snippets import (
    STAGES,
    Code,
    Declarations,
    Snippet,
    as_name,
    read_sections,
)
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, EcsglError, ShaderError, suggest
from ecsgl.core.files import PathLike, reading
from ecsgl.core.schema import declared
from ecsgl.ecs.tracked import Setting, Tracked

VERTEX_TYPES = ("float", "vec2", "vec3", "vec4", "int", "ivec2", "ivec3", "ivec4")
SAMPLER_TYPES = ("color", "sampler2D", "isampler2D", "usampler2D")
MAX_ATTRIBUTES, MAX_UNIFORMS, MAX_SAMPLERS = 10, 64, 12

_from_files: weakref.WeakSet[Shader] = weakref.WeakSet()


class ShaderWarning(UserWarning):
    """A shader's file was saved with a fault, so its last good program is still in use."""


def _snippet(stage: str) -> Any:
    def write(shader: Shader, text: str | None) -> None:
        label = f"Shader.{stage}"
        text = checks.optional(checks.text)(label, text)
        snippet: Any = {stage: Snippet(text, label) if text else Snippet()}
        shader._good = None
        shader._use(shader.code._replace(**snippet))

    return property(declared(lambda shader: getattr(shader.code, stage).text, str), write)


class Shader(Tracked):
    """Snippets of GLSL, and the inputs that they see by name.

    `vertex` may write `position`, `normal`, `uv`, `color` and the `varyings`. `surface` may write
    `color`, `normal`, `metallic`, `roughness` and `emissive` before they are lit; `fragment` may
    write the final `color`, a linear vec4. `common` holds functions. Materials that differ only
    in uniforms are drawn together. If `vertex` moves the vertices, its entities are never culled,
    unless `reach` says how far it may move them, in the mesh's own units.
    """

    _instead_of_spawning = "Give the entity Material(shader=shader)."
    reach = Setting(checks.optional(checks.not_negative), None, "program")
    common, vertex, surface, fragment = map(_snippet, STAGES)

    _code = Setting(checks.instance(Code), Code(), "program")
    _defaults = Setting(checks.mapping, MappingProxyType({}), "program")  # Of its uniforms.
    _path: Path | None = None
    _stamp: object = None  # Of the file, when it was last read.
    _good: Code | None = None  # The last from the file that compiled.
    _error: str | None = None

    def __init__(
        self,
        *,
        attributes: Mapping[str, str] | None = None,
        uniforms: Mapping[str, Any] | None = None,
        samplers: Iterable[str] | Mapping[str, str] | None = None,
        varyings: Mapping[str, str] | None = None,
        vertex: str = "",
        surface: str = "",
        fragment: str = "",
        common: str = "",
        reach: float | None = None,
    ) -> None:
        defaults = checks.mapping("Shader.uniforms", uniforms)
        labels = {name: f"Shader.uniforms[{name!r}]" for name in defaults}
        types = {name: values.type_of(labels[name], value) for name, value in defaults.items()}
        if not isinstance(samplers, Mapping | None):
            samplers = dict.fromkeys(checks.several(checks.text)("Shader.samplers", samplers), "")
        code = Code(
            attributes=_declare("attributes", attributes, VERTEX_TYPES, MAX_ATTRIBUTES),
            varyings=_declare("varyings", varyings, VERTEX_TYPES, MAX_ATTRIBUTES),
            uniforms=_declare("uniforms", types, None, MAX_UNIFORMS),
            samplers=_declare("samplers", samplers, ("", *SAMPLER_TYPES), MAX_SAMPLERS),
        )
        for name in code.names:
            if code.names.count(name) > 1:
                raise BadValueError(f"In a Shader, the name {name!r} is taken. Choose another.")
        self._code = code
        self._defaults = {k: values.as_value(labels[k], v, types[k]) for k, v in defaults.items()}
        self.vertex, self.surface, self.fragment, self.common = vertex, surface, fragment, common
        self._assign(reach=reach)

    @classmethod
    def load(cls, path: PathLike, **declarations: Any) -> Self:
        """Snippets from a file, each after a line such as `#pragma vertex`; reloaded on save.

        A save that does not compile leaves the last good program in use, warns, and sets `error`.
        """
        shader = cls(**declarations)
        with reading(path, "a shader") as file:
            shader._path = file.absolute()
        shader._reload(shader._path)
        _from_files.add(shader)
        return shader

    @property
    def code(self) -> Code:
        return self._code

    @property
    def uniforms(self) -> Mapping[str, Any]:
        """The defaults. Values belong to materials."""
        return MappingProxyType(self._defaults)

    @property
    def error(self) -> str | None:
        """Why the file's latest save is not in use, if it is not."""
        return self._error

    @property
    def displacement(self) -> float:
        """How far it may move a vertex."""
        if self.reach is not None:
            return self.reach
        return math.inf if self.code.uses("vertex", "position") else 0.0

    def checked(self, label: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """Values for some of its uniforms."""
        types = dict(self.code.uniforms)
        for name in given.keys() - types.keys():
            raise BadValueError(
                f"{label}: the shader has no uniform {name!r}.{suggest(name, types)}"
            )
        return {k: values.as_value(f"{label}[{k!r}]", v, types[k]) for k, v in given.items()}

    def _use(self, code: Code) -> None:
        self._store("_code", code, self._code, "program")

    def _reload(self, path: Path) -> None:
        self._stamp = _stamp_of(path)
        with reading(path, "a shader") as file:
            sections: dict[str, Any] = dict.fromkeys(STAGES, Snippet()) | read_sections(file)
        self._error = None
        self._use(self.code._replace(**sections))

    def _report(self, error: EcsglError) -> None:
        self._error = str(error)
        warnings.warn(f"{error}\nThe last good program stays in use.", ShaderWarning, stacklevel=2)

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the text, and follows no file."""
        return {k: v for k, v in super().__getstate__().items() if k not in ("_path", "_stamp")}


def _declare(what: str, given: Any, types: tuple[str, ...] | None, most: int) -> Declarations:
    label = f"Shader.{what}"
    items = checks.mapping(label, given)
    if len(items) > most:
        raise BadValueError(f"{label} has {len(items)} names; the limit is {most}.")
    check = checks.text if types is None else checks.choice(*types)
    return tuple(
        (as_name(f"A name in {label}", k), check(f"{label}[{k!r}]", t)) for k, t in items.items()
    )


def _stamp_of(path: Path) -> object:
    """None while an editor has the file away, or has emptied it to write it again."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size, status.st_ino) if status.st_size else None


def reload_saved() -> None:
    """Read each shader's file again if it has changed."""
    for shader in list(_from_files) if _from_files else ():
        if shader._path and _stamp_of(shader._path) not in (None, shader._stamp):
            try:
                shader._reload(shader._path)
            except EcsglError as error:
                shader._report(error)


def confirm(code: Code) -> None:
    """Note that some code has compiled."""
    for shader in _from_files:
        if shader.code == code:
            shader._good = code


def fall_back(error: ShaderError) -> bool:
    """Put the files' last good code in place of what has failed. False if there is none."""
    failed = [s for s in _from_files if s.code == error.code and s._good not in (None, s.code)]
    for shader in failed:
        shader._use(shader._good or shader.code)
        shader._report(error)
    return bool(failed)
