"""A view's draws that cover all of it: the sky, the end of weighted blending, and its effects."""

from __future__ import annotations

from ecsgl.core.errors import BadValueError
from ecsgl.gpu.draws import Draw, Inputs, Pipeline
from ecsgl.render.features.mesh.textures import add_light_textures, add_shader_textures
from ecsgl.render.leases import Leases
from ecsgl.render.passes.effects import Effect
from ecsgl.render.resources import Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.render.views.view_key import ViewKey
from ecsgl.shaders.fullscreen import FullscreenKey


class Passes:
    """None is made unless it is used."""

    def __init__(
        self, scene: RenderWorld, resources: Resources, around: ViewKey, effects: tuple[Effect, ...]
    ) -> None:
        self._made_for = _needs(around, effects)
        self._held = Leases(scene, resources)
        self._weighted: Draw | None = None
        self.timed = False
        try:
            self.sky = self._sky(around) if any(kind.sky for kind in around.lights) else None
            self.effects = [self._effect(effect, around) for effect in effects]
        except BaseException:
            self.release()
            raise

    def is_current(self, around: ViewKey, effects: tuple[Effect, ...]) -> bool:
        needs = _needs(around, effects)
        return needs == self._made_for and (needs is None or self._held.is_current())

    def weighted(self) -> Draw:
        pipeline = Pipeline(blended=True, cull=None, depth_test=False)
        self._weighted = self._weighted or self._held.draw(
            FullscreenKey("weighted"), Inputs(3, pipeline)
        )
        return self._weighted

    def release(self) -> None:
        self._held.release()

    def _sky(self, around: ViewKey) -> Draw:
        inputs = Inputs(3, Pipeline(cull=None))
        add_light_textures(self._held, inputs, around, physical=False)
        return self._held.draw(FullscreenKey("sky", around.lights), inputs)

    def _effect(self, effect: Effect, around: ViewKey) -> Draw:
        style, inputs = effect.inputs.batch_key, Inputs(3, Pipeline(cull=None))
        if style.feeds:
            raise BadValueError("An Effect has no entities, so no column can feed its uniforms.")
        inputs.uniforms["own_material"] = self._held.material(effect.inputs)
        samplers = add_shader_textures(self._held, inputs, style, around)
        self.timed |= style.code is not None and style.code.timed
        return self._held.draw(FullscreenKey("effect", code=style.code, samplers=samplers), inputs)


def _needs(around: ViewKey, effects: tuple[Effect, ...]) -> object:
    return (effects, around) if effects or any(kind.sky for kind in around.lights) else None
