"""What a render pass is handed: its named images, and ways to draw into them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from ecsgl.components.material import uniforms
from ecsgl.components.material.shader import Shader
from ecsgl.components.material.snippets import as_name
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.validation import sampler_types
from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, StateError, brief, suggest
from ecsgl.core.memory.refcounts import Shared
from ecsgl.ecs.columns import Field
from ecsgl.gpu.device import R, releasable
from ecsgl.gpu.draws import BLEND, CLEAR, REPLACE, Draw, Inputs, Pipeline
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.target import ImageTarget, Rect, Target
from ecsgl.imaging.colors import Color
from ecsgl.render.features.mesh.textures import add_user_textures
from ecsgl.render.passes.image import COLOR, DEPTH, IDS, ImagePool, PassImage
from ecsgl.render.passes.replay import Replay
from ecsgl.render.passes.scene_depths import SceneDepths
from ecsgl.render.views.render_view import ViewServices
from ecsgl.render.views.shadow_view import ViewShadows
from ecsgl.shaders import fullscreen
from ecsgl.shaders.source import ShaderKey

if TYPE_CHECKING:
    from ecsgl.render.views.view_2d import View2D

T = TypeVar("T")

FORMATS = {
    f"{channels}{bits}": (len(channels), dtype)
    for channels in ("r", "rg", "rgba")
    for bits, dtype in (("8", "f1"), ("16f", "f2"), ("32f", "f4"))
}
_EFFECT_NAMES = ("uv", "pixel", "size", "time", "image", "backdrop")


class Uses(NamedTuple):
    """What a pass has declared."""

    name: str
    reads: tuple[str, ...]
    modifies: tuple[str, ...]
    writes: tuple[str, ...]
    needed: frozenset[str]  # The images that are wanted after it.
    direct: bool  # Whether what it writes is the window's own image.


class _Kept:
    """A key that carries the way to make its value."""

    def __init__(self, key: Hashable, make: Callable[[], Any]) -> None:
        self.key, self.make = key, make

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Kept) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


class PassServices:
    """What all of an app's passes share."""

    def __init__(self, views: ViewServices) -> None:
        device = views.scene.device
        self.pool = ImagePool(device)
        self.kept = Shared[_Kept, Any](lambda one: device.keep(one.make()), device.discard)
        self.replays = Shared[tuple[Hashable, ...], Replay](
            lambda key: Replay(views, self.pool, key[0]), Replay.release
        )
        self.held = Shared[_Kept, Any](lambda one: one.make(), lambda one: one.release())
        self.triangles = Shared[Program, Draw](
            lambda program: Draw(device, program, Inputs(3, REPLACE)), Draw.release
        )


class PassContext:
    """One view's picture while it is drawn. A pass is handed it as `frame`."""

    def __init__(
        self,
        services: PassServices,
        shadows: ViewShadows,
        window: Target,
        *,
        hdr: bool,
        rect: Rect | None = None,
    ) -> None:
        self._services, self.shadows, self.view = services, shadows, shadows.view
        self._window, self._renderer = window, self.view.services.renderer
        self._rect = rect or self.view.settings.rect.get()
        if not rect and (lens := self.view.lens.get()):
            self._rect = (0, 0, *lens.source_size)
        self.hdr = hdr  # Whether light is gathered without a limit of 1.
        self.background: tuple[float, ...] | None = None  # None: the window has been cleared to it.
        self.backdrop = CLEAR  # The background, while it is left out for a later pass to add.
        self.depths: SceneDepths  # From the opaque pass on.
        self.images: dict[str, PassImage] = {}
        self._written: dict[str, PassImage] = {}
        self._lent: ExitStack | None = None  # While the pass may make GL calls of its own.
        self._recording: Replay | None = None
        self._draw: Callable[[PassContext], object]
        self.uses: Uses
        services.pool.start()
        self._renderer.forget()

    @property
    def size(self) -> tuple[int, int]:
        """The view's (width, height) in pixels."""
        return self._rect[2:]

    @property
    def time(self) -> float:
        """The world's seconds. A pass that reads them is drawn again as they pass."""
        return self.view.scene.time.get()

    @property
    def gl(self) -> Any:
        """The moderngl context. Whatever state the pass leaves in it is undone."""
        self._lend()
        return self.view.scene.device.gl

    def read(self, name: str) -> PassImage:
        """One of the pass's `reads`, as the earlier passes left it."""
        return self.images[self._declared(name, "reads")]

    def modify(self, name: str) -> PassImage:
        """One of the pass's `modifies`, to draw over."""
        return self.images[self._declared(name, "modifies")]

    def write(self, name: str, size: Any = None, format: str = "rgba16f") -> PassImage:
        """A new image for one of the pass's `writes`. The pass must fill all of it."""
        if self._declared(name, "writes") != COLOR:
            self._written[name] = self.image(size, format)
        elif size is not None or format != "rgba16f":
            raise BadValueError(f"{self.uses.name}: 'color' has the view's own size and format.")
        else:
            self.write_target(name, ImageTarget, *FORMATS[format])
        return self._written[name]

    def image(self, size: Any = None, format: str = "rgba16f") -> PassImage:
        """An image for the pass's own use, with no set content, of the view's size unless given.

        A format is "r", "rg" or "rgba", then "8", "16f" or "32f".
        """
        format = checks.choice(*FORMATS)("The format of an image", format)
        if size is not None:
            sides = checks.numbers("The size of an image", size, (2,)).tolist()
            size = tuple(checks.whole(1)("A side of an image", side) for side in sides)
        return self.scratch(ImageTarget, size or self.size, *FORMATS[format])

    def shade(
        self,
        shader: Shader,
        into: PassImage,
        inputs: Mapping[str, Any] | None = None,
        *,
        blend: bool = False,
    ) -> None:
        """Run a shader's fragment snippet on each pixel of an image, as an `Effect` does.

        `inputs` has its uniforms and textures by name, and any images. The snippet reads an image
        as `name(uv)`, and its size as `name_size`. `color` starts as the one named "picture".
        With `blend`, `color` is laid over what the image holds.
        """
        code = checks.instance(Shader)("The shader of a pass", shader).code
        into, was_lent = self._drawable(into), self._take_back()
        given, draw = dict(checks.mapping("The inputs", inputs)), Inputs(3, REPLACE)
        images = {k: given.pop(k) for k, one in list(given.items()) if isinstance(one, PassImage)}
        maps = {k: given.pop(k) for k, _ in code.samplers if type(given.get(k)) is Texture}
        maps = {name: texture.batch_key for name, texture in maps.items()}
        for name in dict(code.samplers).keys() - maps.keys():
            raise BadValueError(f"The inputs of {self.uses.name} need a Texture for {name!r}.")
        for name in given.keys() - shader.uniforms.keys():
            raise BadValueError(
                f"{self.uses.name}'s input {name!r} is {brief(given[name])}, which is no image "
                "from frame.read, and its Shader has no such name in uniforms= or samplers=."
                f"{suggest(name, shader.uniforms)}"
            )
        values = {**shader.uniforms, **shader.checked(f"The inputs of {self.uses.name}", given)}
        if code.attributes or code.varyings or any(type(one) is Field for one in values.values()):
            raise BadValueError(
                f"{self.uses.name} has no vertices or entities, so its Shader can have no "
                "attributes or varyings, and no column can feed its uniforms."
            )
        resources, samplers = self.view.services.resources, sampler_types(code, maps)
        if samplers:
            add_user_textures(resources, draw, samplers, maps, self.view.table.get().view_key)
        tile = self._tile(into)
        for name, image in images.items():
            if image.kind != DEPTH and (image.target is into.target or image.rect):
                raise BadValueError(
                    f"{self.uses.name} cannot read {name!r}: it is drawing into that image."
                )
            if as_name("An input", name) in _EFFECT_NAMES:
                raise BadValueError(f"An image cannot be {name!r} in a snippet. Try 'my_{name}'.")
            filter = "bilinear" if image.kind == COLOR else "nearest"
            draw.textures[f"image_{name}"] = resources.sampled(image, filter)
            draw.uniforms[f"{name}_size"] = image.size[0] / tile[2], image.size[1] / tile[3]
        for name, type_ in code.uniforms:
            draw.uniforms[f"user_{name}"] = _for_gl(values[name], type_)
        draw.uniforms |= {"backdrop": self.backdrop, "tile_": tile}
        draw.uniforms["image_size"] = into.size[0] / tile[2], into.size[1] / tile[3]
        draw.pipeline = BLEND if blend else REPLACE
        kinds = tuple((name, image.kind) for name, image in images.items())
        self.fullscreen(fullscreen.FullscreenKey("effect", (), code, samplers, kinds), draw, into)
        if was_lent:
            self._lend()

    def draw_into(self, image: PassImage, *, blend: bool = False) -> None:
        """Direct the pass's own GL calls at an image, with no depth test and no culling."""
        self._take_back()
        self._use(self._drawable(image), BLEND if blend else REPLACE)
        self._lend()

    def keep(self, key: Hashable, make: Callable[[], R]) -> R:
        """The moderngl object that `make()` gave this pass for a key. It lasts for as long as
        pictures ask for it, so the key must hold whatever `make` depends on."""
        if not (callable(make) and isinstance(key, Hashable)):
            raise BadTypeError(
                f"frame.keep takes a hashable key and a function, not {brief(key)} and "
                f'{brief(make)}. Try frame.keep("name", lambda: frame.gl.buffer(...)).'
            )
        self._lend()
        label = f"What {self.uses.name} keeps as {brief(key)}"
        kept = _Kept((self._draw, key), lambda: releasable(label, make()))
        return self._services.kept.lease(kept)  # type: ignore[no-any-return]

    def scratch(self, cls: type[Target], *arguments: Any) -> PassImage:
        return PassImage((self._recording or self._services.pool).take(cls, *arguments))

    def replay(self, steps: Callable[..., T], *arguments: Hashable) -> T:
        """As `steps(frame, *arguments)`, which may call only `image` and `shade`. While that
        and its arguments stay the same, its draws are issued again and it is not called."""
        given = [a.key if isinstance(a, PassImage) else a for a in arguments]
        self._check_not_recording("frame.replay")
        whole = self.view.settings.whole.get()
        try:
            hash(key := (steps, self.view, self.backdrop, self.size, whole, *given))
        except TypeError:
            raise BadTypeError(
                f"frame.replay takes images and hashable values, not {brief(arguments)}. "
                "Give a tuple for a list."
            ) from None

        def record() -> T:
            self._recording = recording
            try:
                return steps(self, *arguments)
            finally:
                self._recording = None

        recording, was_lent = self._services.replays.lease(key), self._take_back()
        result: T = recording.play(record, partial(self.view.bind, hdr=self.hdr))
        if was_lent:
            self._lend()
        return result

    def hold(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """As `keep`, for one of ecsgl's own objects."""
        return self._services.held.lease(_Kept(key, make))

    def write_target(self, name: str, cls: type[Target], *arguments: Any) -> PassImage:
        """Ids have the view's own size, even in a lens's pinhole picture."""
        rect = self.view.settings.rect.get() if name == IDS else self._rect
        if self.uses.direct:
            image = PassImage(self._window, rect, name)
        else:
            image = PassImage(self._services.pool.take(cls, rect[2:], *arguments), kind=name)
        self._written[name] = image
        return image

    def prepare(self, view: View2D) -> None:
        """Have features bind what a 2D view reads. They may draw into images of their own."""
        view.queue.get()  # Its draws start their features.
        for prepare in view.services.hooks.preparers:
            prepare(self, view)

    def leave_pinhole(self) -> None:
        """With a lens that distorts, images have had the pinhole picture's size until now."""
        self._rect = self.view.settings.rect.get()

    def publish(self, name: str, beside: PassImage) -> PassImage:
        """Another image of the same target."""
        image = self._written[name] = PassImage(beside.target, beside.rect, name)
        return image

    @property
    def samples(self) -> int:
        return self._window.samples

    def fullscreen(self, key: ShaderKey, inputs: Inputs, into: PassImage) -> None:
        draw = self._services.triangles.lease(self.view.services.resources.program(key))
        draw.set_inputs(inputs)
        timed = key.code is not None and key.code.timed
        if self._recording:
            self._recording.add(into, draw, timed=timed)
            return
        self._use(into, inputs.pipeline)
        self.view.bind(timed=timed, hdr=self.hdr)
        draw.render_fullscreen()

    def run(self, uses: Uses, draw: Callable[[PassContext], object]) -> None:
        self.uses, self._draw = uses, draw
        for name in self.images.keys() & uses.reads:  # Now, so that `read` moves no GL state.
            self.images[name].make_readable()
        try:
            draw(self)
        finally:
            if self._lent:
                self._take_back()
        if uses.writes:
            for name in uses.needed.intersection(uses.writes).difference(self._written):
                raise BadValueError(f"{uses.name} did not call frame.write({name!r}).")
            self.images |= self._written
            self._written = {}
        if self.hdr:
            self._services.pool.keep_only(
                [self.images[n] for n in uses.needed & self.images.keys()]
            )

    def _tile(self, into: PassImage) -> tuple[float, ...]:
        """The UVs that an image covers. In the view's colours, they count across all its tiles."""
        whole = self.view.settings.whole.get()
        if not whole or into not in (self._written.get(COLOR), self.images.get(COLOR)):
            return 0.0, 0.0, 1.0, 1.0
        (x, y, width, height), (columns, rows) = whole, self.size
        return -x / width, (y + height - rows) / height, columns / width, rows / height

    def _use(self, image: PassImage, pipeline: Pipeline) -> None:
        image.use()
        self._renderer.apply(pipeline)

    def _check_not_recording(self, what: str) -> None:
        if self._recording:
            raise StateError(
                f"{self.uses.name} cannot use {what} inside frame.replay, which repeats only "
                "frame.image and frame.shade. Do that first, and pass its images as arguments."
            )

    def _lend(self) -> None:
        self._check_not_recording("its own GL")
        if self._lent is None:
            self._lent = ExitStack()
            self._lent.enter_context(self.view.scene.device.lent())

    def _take_back(self) -> bool:
        """True if the pass had the context."""
        lent, self._lent = self._lent, None
        if lent is not None:
            lent.close()
            self._renderer.rebind()
        return lent is not None

    def _drawable(self, image: PassImage) -> PassImage:
        if not isinstance(image, PassImage):
            raise BadTypeError(
                f"{self.uses.name} cannot draw into {brief(image)}. "
                "Give it what frame.write, frame.modify or frame.image returns."
            )
        for name, one in self.images.items():
            if one is image and name not in self.uses.modifies:
                raise BadValueError(
                    f"{self.uses.name} only reads {name!r}, so it cannot draw into it. "
                    "Use frame.write or frame.modify."
                )
        return image

    def _declared(self, name: str, how: str) -> str:
        self._check_not_recording(f"the image {name!r}")
        if name not in (names := getattr(self.uses, how)):
            raise BadValueError(
                f"{self.uses.name} has not declared {name!r}. Add it to the pass's `{how}`."
                f"{suggest(name, names)}"
            )
        return name


def _for_gl(value: Any, type: str) -> Any:
    if isinstance(value, Color):
        return value.linear()[: 3 if type == "vec3" else 4]
    return tuple(np.transpose(value).ravel().tolist()) if uniforms.rows_of(type) > 1 else value
