"""What one batch holds on the GPU, and the revisions that this was made from."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ecsgl.components.material.material import Material
from ecsgl.components.material.shader import confirm
from ecsgl.components.material.texture import Filter, Image, Map, Wrap
from ecsgl.components.scientific.volume import Voxels
from ecsgl.core.cache import Family, Lease
from ecsgl.core.errors import ShaderError
from ecsgl.ecs.columns import Field
from ecsgl.ecs.parts import Part
from ecsgl.ecs.tracked import Tracked
from ecsgl.gpu.draws import Draw, Inputs, Pivot, Sampled
from ecsgl.gpu.resources.program import Program
from ecsgl.gpu.resources.resource import VertexArrays
from ecsgl.maths.datum import Datum
from ecsgl.render.resources import Key, Resources
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.shaders.source import ShaderKey

T = TypeVar("T")


class Leases:
    def __init__(self, scene: RenderWorld, resources: Resources) -> None:
        self._scene, self._resources, self._materials = scene, resources, scene.materials
        self.fields: set[str] = set()  # Of the view state, that any of it depends on.
        self._releases: list[Callable[[], None]] = []
        # Also keeps parts alive: a part's GPU copy goes when the part does.
        self._revisions: list[tuple[Tracked | Part, int]] = []
        self._facts: list[tuple[Part, str, object]] = []
        self._images: dict[int, tuple[int, bool]] = {}  # What it has put in `Sprites.shown`.

    def follow(self, source: Tracked | Part) -> None:
        self._revisions.append((source, source.revision))

    def fact(self, part: Part, name: str) -> Any:
        """Read and follow one property of a part, which may then not be uploaded."""
        self._facts.append((part, name, value := getattr(part, name)))
        return value

    def is_current(self) -> bool:
        # While its view was not drawn, another may have given a link's row to another image.
        return (
            self._images.items() <= self._scene.sprites.shown.items()
            and all(source.revision == revision for source, revision in self._revisions)
            and all(getattr(part, name) == value for part, name, value in self._facts)
        )

    def arrays(self, part: Part, family: Family | None) -> VertexArrays:
        return self._hold(self._resources.arrays(part, family), part)

    def image(
        self, image: Image, filter: Filter, wrap: Wrap, usage: str = "color", anisotropy: int = 1
    ) -> Sampled:
        held = self._hold(self._resources.image(image, usage), image)
        return self._sampled(held, "nearest" if usage == "integer" else filter, wrap, anisotropy)

    def map(self, look: Map, usage: str, *, tiles: bool, channel: bool = False) -> Sampled:
        """`tiles`: it may be sampled outside the image. `channel`: it is a material's map."""
        wrap = look.wrap if look.wrap != "auto" else "repeat" if tiles else "clamp"
        # Anisotropy is slow in software, and llvmpipe 22 blurs with it.
        usual = 8 if channel and not self._resources.device.software else 1
        return self.image(look.image, look.filter, wrap, usage, look.anisotropy or usual)

    def feed(self, field: Field[Any]) -> Sampled:
        table = self._scene.feeds.hold(field)
        self._releases.append(partial(self._scene.feeds.release, field))
        return self._sampled(table, "nearest", "clamp")

    def pivot(self, datum: Datum) -> Pivot:
        self._scene.has_pivots = True
        return partial(self._scene.pivot, datum)

    def poses(self) -> dict[str, Sampled]:
        tables = self._scene.poses.tables()
        return {name: self._sampled(table, "nearest", "clamp") for name, table in tables.items()}

    def cell(self, image: Image) -> int:
        """The number of an image's cell in the atlas."""
        return self._hold(self._resources.cell(self._scene.atlas, image), image).number

    def atlas(self) -> dict[str, Sampled]:
        atlas = self._scene.atlas
        places = self._sampled(atlas.places, "nearest", "clamp")
        # No sample leaves its cell, and repeating is the cheapest for a software rasteriser.
        return {"atlas": self._sampled(atlas, "linear", "repeat"), "atlas_places": places}

    def sprites(self, images: tuple[tuple[int, Map], ...]) -> dict[str, Sampled]:
        sprites = self._scene.sprites
        self._images |= {link: (self.cell(look.image), look.crisp) for link, look in images}
        sprites.show(self._images)
        tables = {"sprite_table": sprites.table, "sprite_images": sprites.images}
        return {name: self._sampled(table, "nearest", "clamp") for name, table in tables.items()}

    def voxels(self, voxels: Voxels, filter: str, family: Family | None) -> Sampled:
        held = self._hold(self._resources.voxels(voxels, family), voxels)
        return self._sampled(held, filter, "clamp")

    def program(self, key: ShaderKey) -> Program:
        try:
            program = self._hold(self._resources.program(key))
        except ShaderError as error:
            error.code = key.code  # The whole of it, where this program takes only some snippets.
            raise
        if key.code is not None and key.canonical().code == key.code:
            confirm(key.code)
        return program

    def draw(self, key: ShaderKey, inputs: Inputs) -> Draw:
        device = self._resources.device
        inputs.uniforms["far_z"] = 0.0 if device.precise_depth else -1.0
        draw = Draw(device, self.program(key), inputs)
        self._releases.append(draw.release)
        return draw

    def material(self, material: Material) -> int:
        """Where its numbers start in the table."""
        self.follow(material)
        start = self._materials.hold(material)
        self._releases.append(partial(self._materials.release, material))
        return start

    def release(self) -> None:
        for release in self._releases:
            release()
        self._releases = []

    def _sampled(self, image: Any, filter: Filter, wrap: Wrap, anisotropy: int = 1) -> Sampled:
        return Sampled(image, self._hold(self._resources.sampler(filter, wrap, anisotropy)))

    def _hold(self, lease: Lease[Key, T], part: Part | None = None) -> T:
        self._releases.append(lease.release)
        if part is not None:
            self.follow(part)
        return lease.value
