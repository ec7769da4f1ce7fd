"""Why an entity cannot be seen: its components are asked first, then its shape, then the pixels."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.components.mesh.drawable import Piece, resolve
from ecsgl.components.mesh.geometry import triangles
from ecsgl.components.two_d.spaces import Hud, Label
from ecsgl.components.two_d.text import Text
from ecsgl.debug.sight import Evidence
from ecsgl.imaging.colors import to_bytes
from ecsgl.maths import linalg
from ecsgl.maths.linalg import Floats
from ecsgl.queries.rays import cast, copies
from ecsgl.render.scene.render_world import RenderWorld
from ecsgl.systems.frame import Frame
from ecsgl.windows.window import View

_MOST_DESCENDANTS = 32  # Of an entity with no drawable, this many are looked into.
_MOST_VERTICES = 1_000_000  # Past this, only some rows of `Instances` are.


def explain(frame: Frame, view: View, entity: int) -> str:
    if entity not in frame.world:
        return f"Entity {entity} does not exist: it was despawned, or belongs to another world."
    sight = Evidence(view)
    scene = frame.scene
    slots = scene.transforms.hierarchy.with_descendants(np.array([scene.store.slot_of[entity]]))
    own, links = scene.store.slot_of[entity], scene.assets
    drawn = slots[(links["drawable"].of[slots] | links["sprite"].of[slots]) != 0]
    if own in drawn:
        return _Case(scene, sight, own).verdict()[1]
    if not len(drawn):
        return f"Entity {entity} has nothing to draw. Give it a Mesh or another drawable."
    showing = np.isin(scene.store.entity_at[drawn], sight.ids)
    cases = drawn[np.argsort(~showing, kind="stable")[:_MOST_DESCENDANTS]].tolist()
    _, best = max((_Case(scene, sight, slot).verdict() for slot in cases), key=lambda one: one[0])
    return f"Entity {entity} has no drawable itself, but {len(drawn)} among its descendants. {best}"


class _Case:
    """Each group of reasons yields those that hold, and may assume that no earlier one did."""

    def __init__(self, scene: RenderWorld, sight: Evidence, slot: int) -> None:
        self._scene, self._sight, self._slot = scene, sight, slot
        self._entity, self._key = self._entity_at(slot), scene.keys.at(slot)
        self._mask = sight.ids == self._entity
        self._state = (self._key and self._key.state) or sight.view.state.batch_key
        self._pieces: list[Piece] = []

    def verdict(self) -> tuple[bool, str]:
        """Whether it is visible, and a sentence that says so, or why not."""
        name = f"Entity {self._entity}"
        with np.errstate(all="ignore"):
            if reason := next(self._by_components(), None):
                return False, f"{name} {reason}"
            if self._mask.any():
                if reason := next(self._by_colour(), None):
                    return False, f"{name} covers {self._mask.sum():,} pixels, but {reason}"
                return True, f"{name} is visible, in {self._mask.sum():,} pixels."
            reason = next(self._in_2d() if self._key.space else self._by_shape())
        return reason.startswith("is visible"), f"{name} {reason}"

    def _by_components(self) -> Iterator[str]:
        scene, slot, view = self._scene, self._slot, self._sight.view
        lineage = [
            int(slots[0]) for _, slots in scene.transforms.hierarchy.ancestry(np.array([slot]))
        ]
        for own in lineage:
            if scene.assets["hidden"].of[own]:
                yield f"is hidden: {self._whose(own)} has Hidden(). Remove that."
        if view.layers is not None and scene.layers[slot] not in scene.layer_index.shown(
            view.layers
        ):
            layers = scene.assets["layers"].components[scene.layers[slot]]
            yield f"is in {layers}, and the view shows only {view.layers}."
        for own in reversed(lineage):
            if not np.isfinite(scene.matrix[own]).all():
                yield f"is nowhere: {self._whose(own)} has a NaN or an infinity in its Transform."
            if np.linalg.matrix_rank(scene.matrix.bases[own]) < 2 and not self._mask.any():
                yield f"has no area: {self._whose(own)} has a scale of zero."
        drawable = scene.assets["drawable"].at(slot) or self._key.drawable
        self._pieces = resolve(drawable, self._state._replace(mode="3d"))[0]
        self._pieces = [piece for piece in self._pieces if piece.mesh.geometry.faces]
        if isinstance(drawable, Text) and not drawable.text.strip():
            yield "has a blank Text."
        if not self._pieces:
            yield "has an empty drawable: there are no faces or points in it."
        if (rows := scene.assets["instances"].at(self._slot)) is not None and not len(rows):
            yield "has Instances with no rows."
        if all(causes := [self._clear(piece, one) for piece, one in self._materials()]):
            yield f"is fully transparent: {causes[0]}."

    def _clear(self, piece: Piece, material: Material) -> str | None:
        """What makes a piece transparent all over."""
        if material.shader or material.edges or material.outline:
            return None
        links, slot = self._scene.assets, self._slot
        if material.alpha_mode == "opaque":
            return None if self._scene.tint[slot, 3] else "the alpha of its Tint is 0"
        own = links["sprite"].at(slot) or piece.walk.texture or links["texture"].at(slot)
        texture, colors = own or material.textures.get("color"), piece.mesh.colors
        pixels = None if texture is None else np.atleast_3d(texture.batch_key.image.pixels)
        alphas = {"material": material.color.a, "Tint": self._scene.tint[self._slot, 3]}
        if pixels is not None and pixels.shape[2] in (2, 4) and not pixels[..., -1].any():
            alphas["texture"] = 0
        if colors is not None:
            alphas["vertex colours"] = colors[:, 3].max()
        for source, alpha in alphas.items():
            if alpha == 0:
                return f"the alpha of its {source} is 0"
        shines = material.emissive or material.batch_key.physical
        adds = material.alpha_mode == "additive" and not shines
        if adds and not np.any(material.color[:3] * self._scene.tint[self._slot, :3]):
            return "it is black, and its alpha_mode is additive"
        if not self._key.space:
            del alphas["Tint"]
        if material.alpha_mode == "mask" and np.prod([*alphas.values()]) < material.alpha_cutoff:
            return f"its alpha is below its material's alpha_cutoff of {material.alpha_cutoff:g}"
        return None

    def _by_colour(self) -> Iterator[str]:
        view, materials = self._sight.view, [material for _, material in self._materials()]
        seen = self._sight.colors[self._mask].astype(int)
        backdrop = to_bytes(np.array(view.background[:3]))
        if (fog := view.tile.view.fog.get()) and not self._key.space:
            _, _, _, _, start, density, slope, _ = fog.numbers(view.background)
            beyond = max(0, self._sight.depths[self._mask].min() - start)
            if np.exp(-density * beyond) * (1 - slope * beyond) < 1e-3:
                yield "it is lost in the Fog."
        colored = any(any(material.color[:3]) for material in materials)
        painted = colored and self._scene.tint[self._slot, :3].any()
        lit = not self._key.space and all(material.lit for material in materials)
        if seen.max() <= 2 and painted and lit:
            yield "it is black: no light reaches it, or its texture is black. Add an AmbientLight."
        if np.abs(seen - backdrop).max() <= 1:
            yield "it has the colour of the background."

    def _in_2d(self) -> Iterator[str]:
        view = self._sight.view
        space = self._scene.assets["space"].components[self._scene.spaces[self._slot]]
        origin = self._scene.matrix.origins[self._slot]
        spot: Any
        if isinstance(space, Label):
            if (spot := view.project(origin)) is None:
                yield "labels a point that is behind the camera."
            if space.fade and (self._sight.camera.eye - origin).length >= space.fade[1]:
                yield f"has faded away: its Label ends at a distance of {space.fade[1]:g}."
            if space.occluded and view.window.view_at(*spot) is view:
                hit, eye = view.window.pick(*spot), self._sight.camera.eye
                solid = hit and not self._scene.keys.at(self._scene.store.slot_of[hit.entity]).space
                if (
                    hit
                    and solid
                    and (eye - hit.position).length < (eye - origin).length - space.margin
                ):
                    yield f"labels a point that is behind entity {hit.entity}."
            spot += space.offset * (1, -1)
        elif isinstance(space, Hud):
            corner = view.to_hud((0, 0), space.anchor, space.window)
            scale = view.window.pixel_ratio / view.tile.settings.pixel_ratio.get()
            spot = (origin[:2] - corner) * (1, -1) / scale
        else:
            spot = view.to_screen(origin)
        if view.window.view_at(*spot) is not view:
            yield f"is outside the view, at ({spot[0]:.0f}, {spot[1]:.0f}) in the window."
        hit, scene = view.window.pick(*spot), self._scene
        if hit and scene.keys.at(scene.store.slot_of[hit.entity]).space:
            yield f"is covered by entity {hit.entity}. In 2D, a higher z is in front."
        yield "covers no pixel: it is too small, or all that is in view of it is transparent."

    def _by_shape(self) -> Iterator[str]:
        scene, sight, slot = self._scene, self._sight, self._slot
        _, matrices = copies(scene.store, np.array([slot]), scene.transforms[[slot]])
        matrices = matrices[np.isfinite(matrices).all(axis=(1, 2))]
        if not len(matrices):
            yield "is nowhere: every row of its Instances has a NaN."
        local = [scene.positions(slot, piece.mesh) for piece in self._pieces]
        matrices = matrices[:: 1 + len(matrices) * sum(map(len, local)) // _MOST_VERTICES]
        vertices = [linalg.transform_points(matrices, points) for points in local]
        points = np.concatenate([own.reshape(-1, 3) for own in vertices])
        if (plane := self._state.cutting_plane) and self._state.mode == "slice":
            heights = (points - plane.point) @ plane.normal
            if heights.min() > 0 or heights.max() < 0:
                yield f"is off the slice: the plane misses it by {abs(heights).min():.3g}."
        yield from sight.beyond(points)
        if all(
            any(((points - point) @ normal < 0).all() for point, normal in material.clip_planes)
            for _, material in self._materials()
        ):
            yield "is cut away by its material's clip_planes."
        across = sight.span(points)
        has_least_size = scene.keys.least_size[scene.keys.of[slot]]
        if has_least_size and sight.view.tile.view.batch_of(slot) is None:
            yield f"is too small for any level of its Lod: {across:.2g} pixels across."
        faces = [piece.mesh.geometry.arrays.get("faces") for piece in self._pieces]
        if all(own is not None and own.shape[1] > 2 for own in faces):
            if not self._key.billboard:
                yield from self._by_facing(
                    vertices, faces, np.sign(np.linalg.det(matrices[..., :3]))
                )
            if across < 1.5:
                yield f"is too small: {across:.2g} pixels across. Move closer, or scale it up."
        yield from self._by_cover(points)

    def _by_facing(self, vertices: list[Floats], faces: list[Any], sides: Floats) -> Iterator[str]:
        camera, cosines = self._sight.camera, []
        hands = np.where(sides, sides, 1)[:, None, None]
        for own, numbers in zip(vertices, faces, strict=True):
            a, b, c = np.moveaxis(own[:, triangles(numbers)], 2, 0)
            normals = linalg.normalized(np.cross(b - a, c - a)) * hands
            towards = (
                linalg.normalized(np.array(camera.eye) - a)
                if camera.perspective
                else camera.axes[2]
            )
            cosines.append(np.vecdot(normals, towards).ravel())
        facing = np.concatenate(cosines)
        if np.abs(facing).max() < 1e-6:
            yield "is seen exactly edge-on, or its faces have no area."
        one_sided = not any(m.double_sided or m.wireframe for _, m in self._materials())
        if facing.max() < 1e-6 and one_sided and not any(p.walk.volume for p in self._pieces):
            yield (
                "shows only back faces: the camera is behind or inside it, or its faces wind "
                "clockwise. Material(double_sided=True) draws them."
            )

    def _by_cover(self, points: Floats) -> Iterator[str]:
        scene, sight, slots = self._scene, self._sight, np.array([self._slot])
        hits = cast(scene.store, scene.transforms, slots, *sight.rays(points), state=self._state)
        surface = hits.position[hits.entity != 0]
        probes, covers = sight.covers(surface if len(surface) else points)
        if not probes:
            yield "is outside the view: it passes by, but no part of it is inside."
        for cover in covers:
            glass = _Case(scene, sight, scene.store.slot_of[cover])
            if glass._see_through():
                yield f"is visible only through entity {cover}, which is translucent."
        if covers:
            more = f" and {len(covers) - 1} more" if len(covers) > 1 else ""
            yield f"is occluded by entity {covers[0]}{more}."
        if any(piece.walk.volume for piece in self._pieces):
            yield "is in view, but its palette leaves every voxel there transparent."
        if len(surface):
            yield "is in view, but alpha, clipping, back faces or a shader leave none of it."
        yield "is too thin, or its parts too small, to cover the centre of any pixel."

    def _see_through(self) -> bool:
        batch = self._sight.view.tile.view.batch_of(self._slot)
        return batch is not None and any(one.inputs.pipeline.blended for one in batch.specs)

    def _materials(self) -> Iterator[tuple[Piece, Material]]:
        table = [material for material, _ in self._key.table or ()]
        own = table or [self._scene.assets["material"].at(self._slot) or NEUTRAL]
        for piece in self._pieces:
            for material in [piece.walk.material] if piece.walk.material else own:
                yield piece, material

    def _whose(self, slot: int) -> str:
        return "it" if slot == self._slot else f"its ancestor {self._entity_at(slot)}"

    def _entity_at(self, slot: int) -> int:
        return int(self._scene.store.entity_at[slot])
