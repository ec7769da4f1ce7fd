"""Shadow maps: render views from lights, in one atlas, shared by cameras that see alike."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ecsgl.components.spatial.hierarchy import Layers
from ecsgl.components.spatial.view_state import State
from ecsgl.core.checks import as_float32
from ecsgl.core.memory.refcounts import Shared
from ecsgl.core.signals import Derived, Signal, Value, get_all, never, same, untracked
from ecsgl.gpu.device import Device
from ecsgl.gpu.draws import BLOCK_BYTES, CLEAR
from ecsgl.gpu.resources.program import SHADOW_CUTOFF
from ecsgl.gpu.stream import Stream
from ecsgl.gpu.target import Rect, ShadowAtlas
from ecsgl.maths.linalg import Floats
from ecsgl.maths.rows import merge
from ecsgl.maths.vectors import Vec3, X, Y, Z
from ecsgl.render.batching.batch_table import PHASES, TRANSMITS
from ecsgl.render.batching.view_key import ViewKey
from ecsgl.render.lights.table import Caster
from ecsgl.render.views import shadow_cameras, shadow_cascades
from ecsgl.render.views.camera_state import CameraState
from ecsgl.render.views.camera_view import CameraView
from ecsgl.render.views.culling import Visibility
from ecsgl.render.views.lighting import MAX_SHADOWED
from ecsgl.render.views.render_view import RenderView, ViewServices
from ecsgl.shaders.key import DEPTH_PASS

MAX_ATLAS = 8192  # Along a side. If the maps need more, all of them are made coarser.
MOST_MAPS = 192  # Of one view: as many as the uniform block `Shadows` holds.
# With nothing to cast a shadow, there is still a map for the shader to look in.
_NOWHERE = CameraState(Vec3(0, 0, 0), (X, Y, Z), False, (-1e-9, 1e-9) * 2, (16, 16), None, None)


class MapKey(NamedTuple):
    light: tuple[int, int]  # As `Caster.name`.
    number: int  # Among that light's maps, from the coarsest.
    casting: str
    side: int
    follows: bool  # Whether it moves with its camera, and so is no other's.


class Sun(NamedTuple):
    """A light with parallel rays, and something to cast its shadows."""

    name: tuple[int, int]
    side: int
    softness: float
    axes: Floats
    still: shadow_cascades.StillMaps

    def cameras(self, cascades: shadow_cascades.Cascades) -> list[CameraState]:
        """From the finest."""
        axes, found = tuple(Vec3(*axis) for axis in self.axes[..., 0].tolist()), []
        for maps in cascades, self.still:
            for half, middle in zip(maps.halves[:, 0].tolist(), maps.middles, strict=True):
                if half:
                    eye = Vec3(*shadow_cascades.eyes_of(middle, self.still.back, self.axes)[:, 0])
                    lens = False, (-half, half) * 2, (self.side, self.side), None, None
                    found.append(CameraState._make([eye, axes, *lens]))
        return found


class ShadowView(RenderView):
    """`owner` is the first of the cameras that share it. Whichever is drawn aims it."""

    def __init__(
        self,
        key: MapKey,
        owner: CameraView,
        atlas: Callable[[], ShadowAtlas],
    ) -> None:
        self.key, self.casting, self._owner = key, key.casting, owner
        super().__init__(owner.services)
        # Set, and not derived from its owner, or each move of that would mark every map.
        self.aimed, self._aim = _NOWHERE, Value(_NOWHERE)
        self.side, self.ground = Value(key.side), Value(-1)  # As in `StillMaps`.
        self.corner = (0, 0)  # No dependency: a map holds the same depths wherever it lies.
        self._atlas = atlas
        self.drawn_in: ShadowAtlas | None = None
        self.depths = self._derive(self.draw_map, never)
        self.numbers = self._derive(self._numbers)

    @property
    def rect(self) -> Rect:
        return *self.corner, self.side.get(), self.side.get()

    def pixel_ratio(self) -> float:
        return 1.0

    def aim(self, camera: CameraState) -> bool:
        """Returns whether that is a change."""
        self._aim.set(camera)
        old, self.aimed = self.aimed, camera
        return old != camera

    def move_to(self, x: int, y: int) -> None:
        if self.corner != (x, y):
            self.corner, self.drawn_in = (x, y), None

    def draw_map(self) -> None:
        self.commands(DEPTH_PASS)
        atlas, self.drawn_in = self._atlas(), None
        atlas.begin(self.rect, CLEAR)
        renderer = self.services.renderer
        try:
            if self.queue.get().flags & TRANSMITS:  # No other map need follow the cutoff.
                renderer.uniforms["shadow_cutoff"] = self._owner.shadow_cutoff()
            self.draw(atlas, DEPTH_PASS, PHASES)
        finally:
            renderer.uniforms["shadow_cutoff"] = SHADOW_CUTOFF
        atlas.resolve()
        self.drawn_in = atlas

    def _numbers(self) -> tuple[float, ...]:
        """Its matrix by columns, its eye and that eye's datum, its side, and half its width."""
        own, half = self.uniforms.get(), self.camera.get().extent[1]
        return *own.projection[:16], *own.projection[24:27], *own.datum, self.side.get(), half

    def _camera(self) -> CameraState:
        return self._aim.get()

    def _cull(self) -> Visibility:
        found = super()._cull()
        if (ground := self.ground.get()) < 0:
            return found
        return found._replace(slots=merge(found.slots[found.slots == ground], found.unbounded))

    def _layers(self) -> Layers | None:
        return self._owner.layers.get()

    def _state(self) -> State:
        return self._owner.state.get()

    def _view_key(self) -> ViewKey:
        # A map that read the view's own picture would leave the view stale for ever.
        picture = self._owner.settings.picture.get()
        return ViewKey(self.state.get().mode, picture, casting=self.casting)


class ViewShadows:
    """One camera's shadow maps."""

    def __init__(self, shared: ShadowMaps, view: CameraView) -> None:
        self._shared, self.view = shared, view
        self._beams = Derived(self._sun_beams, same)
        self._suns, self._cascades = Derived(self._fit_suns, same), Derived(self._follow, same)
        self._ladders = Derived(lambda: tuple(one.ladder for one in self._cascades.get()), same)
        self.cameras = Derived(self._aim)
        self._keys = Derived(lambda: tuple(self.cameras.get()))
        self._leased, self.maps = Derived(self._lease), Derived(self._aim_maps)
        self.reaimed = Signal()  # For the maps that it shares.
        self._datum = Derived(lambda: view.camera.get().datum)
        self._drawn, self._rows = Derived(self._draw_maps, never), Derived(self._uniforms, never)
        self._layout: object = None  # Of the atlas, when its maps were last drawn.
        self._radial: dict[tuple[int, int], tuple[Caster, dict[MapKey, CameraState]]] = {}
        self._block = Stream(view.scene.device, BLOCK_BYTES)

    def render(self) -> None:
        """Draw the maps that are stale, and bind them all. Their block is kept until one moves."""
        if self.maps.get():
            atlas, renderer = self._shared.atlas(), self.view.services.renderer
            if self._layout is not self._shared.layout:
                self._drawn.invalidate()
                self._rows.invalidate()
            self._drawn.get()
            self._block.write(self._rows.get())
            self._layout = self._shared.layout
            renderer.bind(Shadows=self._block)
            renderer.bind_texture("shadow_atlas", atlas.depths)
        else:
            self._drawn.release()
            self._rows.release()
            self._block.release()

    def release(self) -> None:
        for held in self._drawn, self._rows, self._datum, self.maps, self._leased, self._keys:
            held.release()
        for fitted in self.cameras, self._ladders, self._cascades, self._suns, self._beams:
            fitted.release()
        self._block.release()

    def _draw_maps(self) -> None:
        maps, atlas = self.maps.get(), self._shared.atlas()
        get_all(map(attrgetter("depths"), maps))
        with untracked():
            for shadow in maps:
                if shadow.drawn_in is not atlas:
                    shadow.draw_map()

    def _aim(self) -> dict[MapKey, CameraState]:
        """A lamp's cameras follow from the lamp alone, so they are kept until it changes."""
        cameras, before, self._radial = dict[MapKey, CameraState](), self._radial, {}
        fitted = zip(self._suns.get(), self._cascades.get(), strict=True)
        suns = {sun.name: (sun.cameras(own), int(own.ladder[3, 0])) for sun, own in fitted}
        for caster in self.view.casters.get():
            if caster.beam.origin is None:
                cameras |= _keyed(caster, "parallel", *suns.get(caster.name, ([_NOWHERE], 0)))
                continue
            known, own = before.get(caster.name, (None, {}))
            if known is not caster:
                faces = shadow_cameras.radial(caster, shadow_cameras.side_of(caster))
                own = _keyed(caster, "radial", faces, 0)
            cameras |= own
            self._radial[caster.name] = caster, own
        return cameras

    def _sun_beams(self) -> tuple[tuple[Caster, Floats], ...]:
        """The lights with parallel rays, and their axes."""
        return tuple(
            (one, np.array(shadow_cameras.axes_along(one.beam.direction)))
            for one in self.view.casters.get()
            if one.beam.origin is None and np.any(one.beam.direction)
        )

    def _fit_suns(self) -> tuple[Sun, ...]:
        if not ((beams := self._beams.get()) and (casters := self._casting())):
            return ()
        suns = []
        for light, axes in beams:
            side, local = shadow_cameras.side_of(light), axes @ casters.spheres[:3]
            still = shadow_cascades.StillMaps.fit(side, light.softness, local, casters)
            suns.append(Sun(light.name, side, light.softness, axes[..., None], still))
        return tuple(suns)

    def _follow(self) -> tuple[shadow_cascades.Cascades, ...]:
        if not (suns := self._suns.get()):
            return ()
        view, seen = self.view, self.view.visibility.get()
        spheres = view.scene.bounds.ascending_spheres(seen.slots)
        if not view.scene.bounds.known(seen.unbounded).all():
            spheres = view.scene.bounds.measured(seen.slots, view.state.get())
        viewers = np.zeros(len(seen.slots), np.intp)
        sight = shadow_cascades.Frusta.of(
            view.scene, view.camera.get(), seen.slots, spheres, viewers
        )
        room = MOST_MAPS // len(view.casters.get()) - shadow_cascades.STILL
        most = min(shadow_cascades.MOST_CASCADES, room)
        return tuple(
            shadow_cascades.Cascades.fit(
                sun.side, sun.softness, sun.axes, sun.still.halves, sight, most
            )
            for sun in suns
        )

    def _lease(self) -> list[ShadowView]:
        keys = self._keys.get()
        twin = self._shared.twins.get()[self] if keys else self
        return [self._shared.maps.lease((self if key.follows else twin, key)) for key in keys]

    def _aim_maps(self) -> list[ShadowView]:
        """A twin may aim the same maps at another time, and then this must look again."""
        if maps := self._leased.get():
            (reaimed := self._shared.twins.get()[self].reaimed).track()
        grounds = {(sun.name, 1): sun.still.ground.item() for sun in self._suns.get()}
        for shadow, camera in zip(maps, self.cameras.get().values(), strict=True):
            if (name := shadow.key[:2]) in grounds:
                shadow.ground.set(grounds[name])
            if shadow.aimed is not camera and shadow.aim(camera) and not shadow.key.follows:
                reaimed.notify()
        return maps

    def _casting(self) -> shadow_cascades.Casters | None:
        """They are measured where their bounds are not known."""
        view, scene = self.view, self.view.scene
        among = view.services.cull_sets.lease((view.layers.get(), view.space, True)).get()
        slots = among.slots
        if len(among.unbounded):
            spheres = scene.bounds.measured(slots, self.view.state.get())
        else:
            spheres = scene.bounds.spheres(slots)
        return shadow_cascades.Casters.of(scene, slots, spheres, 0 * slots)

    def _uniforms(self) -> Floats:
        """The uniform block `Shadows`."""
        maps = self.maps.get()
        numbers = np.array(get_all(map(attrgetter("numbers"), maps)))
        columns, (sides, halves) = numbers[:, :16].reshape(-1, 4, 4), numbers[:, 22:].T
        eyes = numbers[:, 19:22] - self._datum.get() + numbers[:, 16:19]
        corners = np.array(list(map(attrgetter("corner"), maps))).T
        rows = map_rows(
            self.view.scene.device, columns, eyes, (*corners, sides, 2 * halves / sides)
        )
        counts = np.array(list(Counter(map(attrgetter("key.light"), maps)).values()))
        softness = list(map(attrgetter("softness"), self.view.casters.get()))
        heads, firsts = (
            np.zeros((MAX_SHADOWED, 8)),
            2 * MAX_SHADOWED + 5 * (counts.cumsum() - counts),
        )
        heads.T[:3, : len(counts)] = firsts, counts, softness
        names = list(map(attrgetter("name"), self.view.casters.get()))
        for sun, ladder in zip(self._suns.get(), self._ladders.get(), strict=True):
            heads[names.index(sun.name), 4:] = ladder[:, 0]
        return as_float32(np.concatenate([heads, rows], axis=None))


class ShadowMaps:
    """All of an app's shadow maps, and their atlas."""

    def __init__(self, services: ViewServices) -> None:
        self._device = services.scene.device
        self.users = Value[tuple[ViewShadows, ...]](())
        self.twins = Derived(self._twins)
        self.maps = Shared(self._make, self._free)
        self._atlas: ShadowAtlas | None = None
        self._size: tuple[int, int] | None = None  # None: the maps need new places.
        self.layout = object()  # Another one, whenever a map may have lost its place or its depths.
        self._claims: dict[object, int] = {}
        self._shrink = Value(1)

    def claim(self, owner: object, texels: int) -> None:
        """Count the maps of a multiview, which has its own atlas, towards `MAX_ATLAS`."""
        if self._claims.get(owner, 0) != texels:
            self._size, self._claims[owner] = None, texels
        if not texels:
            self._claims.pop(owner, None)

    def shrink(self) -> int:
        """By how much the sides of all maps are divided."""
        self.arrange()
        return self._shrink.get()

    def atlas(self) -> ShadowAtlas:
        """With a place for each map."""
        size = self.arrange()
        if self._atlas is None or self._atlas.size != size:
            self._drop_atlas()
            self._atlas = ShadowAtlas(self._device, size, 1)
        return self._atlas

    def tidy(self) -> None:
        if not self.maps.values:
            self._drop_atlas()

    def arrange(self) -> tuple[int, int]:
        """Give each map a place, which may outdate any picture. Returns the atlas's size."""
        if self._size is None:
            self._size, self.layout = self._place(), object()
        return self._size

    def _drop_atlas(self) -> None:
        if self._atlas is not None:
            self._atlas.release()
        self._atlas, self.layout = None, object()

    def _make(self, name: tuple[ViewShadows, MapKey]) -> ShadowView:
        (owner, key), self._size = name, None
        return ShadowView(key, owner.view, self.atlas)

    def _free(self, shadow: ShadowView) -> None:
        self._size = None
        shadow.release()

    def _twins(self) -> dict[ViewShadows, ViewShadows]:
        """For each camera, the first that shows the same entities in the same way."""
        firsts: dict[object, ViewShadows] = {}
        return {user: firsts.setdefault(_subject(user.view), user) for user in self.users.get()}

    def _place(self) -> tuple[int, int]:
        """Squares with sides that are powers of two pack tightly on a Z curve, largest first."""
        maps = sorted(self.maps.values.values(), key=lambda shadow: -shadow.key.side)
        area = sum(shadow.key.side**2 for shadow in maps) + sum(self._claims.values())
        limit, shrink, filled = min(MAX_ATLAS, self._device.max_size), 1, 0
        while area > (limit * shrink) ** 2:
            shrink *= 2
        self._shrink.set(shrink)
        for shadow in maps:
            shadow.side.set(side := max(1, shadow.key.side // shrink))
            shadow.move_to(*(int(f"{filled:032b}"[start::2], 2) for start in (1, 0)))
            filled += side**2
        bits = max(filled - 1, 0).bit_length()
        return (1 << math.ceil(bits / 2), 1 << bits // 2) if filled else (0, 0)


def map_rows(device: Device, columns: Floats, eyes: Floats, places: Iterable[Any]) -> Floats:
    """Five for each map, as shadows.glsl reads them. `columns` are of its matrix from its eye."""
    z = (1, 0) if device.precise_depth else (0.5, 0.5)
    unit_from_clip = np.array([(0.5, 0, 0, 0.5), (0, 0.5, 0, 0.5), (0, 0, *z), (0, 0, 0, 1)])
    columns = columns.astype(float)
    columns[:, 3] -= np.einsum("ni,nij->nj", eyes, columns[:, :3])
    return np.concatenate([columns @ unit_from_clip.T, np.array(places).T[:, None]], axis=1)


def _keyed(
    caster: Caster, casting: str, cameras: list[CameraState], following: int
) -> dict[MapKey, CameraState]:
    return {
        MapKey(caster.name, len(cameras) - place, casting, one.size[0], place < following): one
        for place, one in enumerate(cameras)
    }


def _subject(view: CameraView) -> object:
    return view.state.get(), view.layers.get(), view.settings.picture.get()
