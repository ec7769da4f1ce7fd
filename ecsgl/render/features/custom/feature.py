"""Draws of `GLDrawable`s: a user's function takes the place of the draw call."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ecsgl.components.material.snippets import Code, Snippet
from ecsgl.components.mesh.gl_drawable import GLDrawable
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, brief
from ecsgl.core.signals import on_release
from ecsgl.gpu.device import R, releasable
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.stream import Stream
from ecsgl.render.batching.draw_spec import DrawSpec
from ecsgl.render.features.custom.key import CustomKey
from ecsgl.render.features.draw_hooks import DrawHooks, DrawRequest
from ecsgl.render.features.feature import Feature
from ecsgl.render.resources import Resources
from ecsgl.render.scene.batch_keys import FAINT
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.shaders.key import PassKey, ShadingKey, VertexKey


class Gpu:
    """What `GLDrawable.prepare` is handed. `gl` is the moderngl context."""

    def __init__(self, resources: Resources, owner: str, key: Callable[[Code], CustomKey]) -> None:
        self.gl = resources.device.gl
        self._resources, self._owner, self._key = resources, owner, key
        self.programs: list[Program] = []

    def program(self, vertex: str, fragment: str) -> Any:
        """A moderngl program for this pass, from GLSL 3.30. It is cached, and freed for you.

        `vertex` must set `gl_Position = to_clip(position)`, from the entity's own space, and
        `fragment` must call `emit(color)`, with linear RGBA. Both may call `seconds()`.
        """
        stages: dict[str, Any] = {
            name: Snippet(_without_version(checks.text(label, text)), label)
            for name, text in (("vertex", vertex), ("fragment", fragment))
            for label in [f"The {name} shader of {self._owner}"]
        }
        for name, call in (("vertex", "to_clip"), ("fragment", "emit")):
            if not stages[name].mentions(call):
                raise BadValueError(f"{stages[name].origin} must call {call}(...).")
        self.programs.append(self._resources.program(self._key(Code(**stages))))
        return self.programs[-1].gl

    def own(self, gl_object: R) -> R:
        """Have a moderngl object freed when the drawable is edited, or is no longer in view."""
        releasable(f"What {self._owner} gives gpu.own", gl_object)
        on_release(partial(self._resources.device.discard, gl_object))
        return self._resources.device.keep(gl_object)


def _without_version(glsl: str) -> str:
    return re.sub(r"^[ \t]*#version.*", "", glsl, flags=re.MULTILINE)


class CustomDraw(Draw):
    foreign = True

    def __init__(self, spec: CustomSpec, resources: Resources, writes: PassKey) -> None:
        drawable, name = spec.drawable, type(spec.drawable).__name__
        self._device, self._scene, self.pipeline = (
            resources.device,
            spec.scene,
            spec.inputs.pipeline,
        )
        alpha = self.pipeline.blended, spec.shading.tint_fades
        self._gpu = Gpu(resources, name, lambda code: CustomKey(code, writes, *alpha))
        before = dict(vars(drawable))
        with self._device.lent():
            self._call = drawable.prepare(self._gpu)
        for field, value in vars(drawable).items():
            if field[0] != "_" and value is not before.get(field) and field != "may_be_large":
                raise BadValueError(
                    f"{name}.prepare assigned self.{field}, which would have it prepared again. "
                    "Each pass has its own GL objects: keep them in local variables."
                )
        if not callable(self._call) or not self._gpu.programs:
            raise BadTypeError(
                f"{name}.prepare returned {brief(self._call)}. It must call gpu.program(...), and "
                "return a function that draws."
            )
        self.program, self.state = self._gpu.programs[0], object()

    def bind(self) -> None:
        """Its function does that."""

    def render(self, slots: Stream, first: int, count: int) -> None:
        for program in self._gpu.programs:
            program.members["slot_"].value = slots[first]
            if "seconds_" in program.members:
                program.members["seconds_"].value = self._scene.time.get()
        self._call()
        self._device.stats.draw_calls += 1


@dataclass(eq=False, repr=False, kw_only=True)
class CustomSpec(DrawSpec):
    drawable: GLDrawable
    scene: RenderWorld

    @property
    def shadow_reads_material(self) -> bool:
        return True

    @property
    def tiles(self) -> bool:
        return False

    def draw(self, resources: Resources, writes: PassKey, *, rests: bool) -> Draw:
        return CustomDraw(self, resources, writes)


class CustomDraws(DrawHooks):
    def replace(self, request: DrawRequest) -> list[DrawSpec]:
        drawable, key, casting = (
            request.piece.walk.subject,
            request.batch_key,
            request.view_key.casting,
        )
        assert isinstance(drawable, GLDrawable)
        if key.space or key.instances is not None or key.billboard:
            raise BadValueError(
                f"{type(drawable).__name__} draws itself, so it cannot be 2D or have Instances "
                "or a Billboard."
            )
        if casting and (drawable.blended or not request.material.casts_shadows):
            return []
        fades, bias = key.faded > 0 and not drawable.blended, (1, 2) if casting else (0, 0)
        pipeline = Pipeline(drawable.blended or fades, None, key.mirrored, bias)
        inputs = Inputs(3, pipeline._replace(writes_depth=fades and key.faded < FAINT))
        shading = ShadingKey(tint_fades=fades)
        return [CustomSpec(inputs, VertexKey(), shading, drawable=drawable, scene=request.scene)]


CUSTOM = Feature(CustomDraws())
