"""Post-processing effects: passes that are one snippet of GLSL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ecsgl.components.material.material import Material
from ecsgl.components.material.shader import Shader
from ecsgl.components.material.snippets import as_name
from ecsgl.components.material.texture import Texture
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.ecs.items import Items
from ecsgl.ecs.tracked import Setting
from ecsgl.render.passes.context import PassContext
from ecsgl.render.passes.image import COLOR, DEPTH, PassImage
from ecsgl.render.passes.render_pass import Pass


class Effect(Pass):
    """A fragment snippet, or a `Shader` with one, that is run on every pixel of a view.

    It may write `color`, which is linear, premultiplied and not yet limited to 1. It sees `uv` and
    `pixel` from the top left, `size`, `time`, `picture(uv)`, `depth(uv)`, and its own inputs.
    `reads` names other images, such as "normals", which it then has as `normals(uv)`.
    """

    _inputs = Setting(checks.instance(Material), None, "effect")  # Holds and checks the values.
    _images = Setting(checks.several(as_name), (), "effect")

    def __init__(
        self,
        fragment: str | Shader,
        *,
        uniforms: Mapping[str, Any] | None = None,
        textures: Mapping[str, Texture] | None = None,
        reads: Iterable[str] = (),
    ) -> None:
        self._assign(_images=checks.several(as_name)("Effect.reads", reads))
        if not isinstance(fragment, Shader):
            samplers = list(checks.mapping("Effect.textures", textures))
            fragment = Shader(fragment=fragment, uniforms=uniforms, samplers=samplers)
        if fragment.code.attributes or fragment.code.varyings:
            raise BadValueError("An Effect has no vertices, so its Shader can have no attributes.")
        self._inputs = Material(shader=fragment, uniforms=uniforms, textures=textures)

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        """The images that it samples."""
        depth = self._shader.code.mentions(DEPTH)
        return tuple(dict.fromkeys([COLOR, *[DEPTH] * depth, *self._images]))

    @property
    def uniforms(self) -> Items[Any]:
        """The snippet's uniforms by name. It takes item assignment."""
        return self._inputs.uniforms

    @property
    def textures(self) -> Items[Texture]:
        """The snippet's textures by name. It takes item assignment."""
        return self._inputs.textures

    def draw(self, frame: PassContext) -> None:
        images = [frame.read(name) for name in self.reads]
        frame.replay(self._shade, frame.write(COLOR), *images)

    def _shade(self, frame: PassContext, into: PassImage, *images: PassImage) -> None:
        names = ("picture" if name == COLOR else name for name in self.reads)
        inputs = {**self.uniforms, **self.textures, **dict(zip(names, images, strict=True))}
        frame.shade(self._shader, into, inputs)

    @property
    def _shader(self) -> Shader:
        assert self._inputs.shader is not None
        return self._inputs.shader
