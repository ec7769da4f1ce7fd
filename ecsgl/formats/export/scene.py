"""A world's entities as the nodes of a scene."""

from __future__ import annotations

import warnings
from typing import Any, TypeVar

import numpy as np

from ecsgl.components.animation.animator import Animator
from ecsgl.components.animation.deformers import Morph, MorphWeight, Skin
from ecsgl.components.animation.particles import Particles
from ecsgl.components.light.lights import DirectionalLight, Light, SpotLight
from ecsgl.components.material.material import NEUTRAL, Material
from ecsgl.components.material.material_table import MaterialTable
from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.drawable import Drawable, Piece, resolve
from ecsgl.components.mesh.gl_drawable import GLDrawable
from ecsgl.components.mesh.instances import Instances
from ecsgl.components.mesh.lod import Lod
from ecsgl.components.mesh.validation import sub_materials
from ecsgl.components.spatial.camera import Camera
from ecsgl.components.spatial.camera_rigs import Fly, Follow, Orbit, PanZoom
from ecsgl.components.spatial.class_label import ClassLabel
from ecsgl.components.spatial.hierarchy import (
    Hidden,
    InstanceRoot,
    Name,
    Parent,
    Tint,
    Unsaved,
)
from ecsgl.components.spatial.motion import FaceVelocity, Lifetime, Velocity
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.upright import TURNS
from ecsgl.components.spatial.view_state import State, ViewState
from ecsgl.core.errors import BadValueError
from ecsgl.core.files import PathLike, as_path
from ecsgl.formats.companions import ModelWarning
from ecsgl.formats.export.clips import Animated, Clips
from ecsgl.formats.export.document import Document, Json, put
from ecsgl.formats.export.fixtures import camera_json, light_json
from ecsgl.formats.export.materials import MaterialWriter
from ecsgl.formats.export.meshes import MeshWriter, Rig, Surface, needs_spare, target_count
from ecsgl.formats.gltf.pointers import INSTANCING, LIGHTS, VISIBILITY
from ecsgl.formats.model import FILL_NAME
from ecsgl.imaging.colors import to_linear
from ecsgl.maths import linalg
from ecsgl.maths.datum import ORIGIN
from ecsgl.maths.vectors import Quat, Y
from ecsgl.world.world import World

T = TypeVar("T")
_PLACED = (Transform, Parent, Drawable, Light, Camera)
# Any other built-in component is reported as lost. Plugins draw only through these.
_WRITTEN = (
    *_PLACED,
    *(Name, Hidden, Tint, Material, MaterialTable, Texture, Instances),
    *(Animator, Skin, Morph, MorphWeight),
)
_UNSEEN = (ClassLabel, InstanceRoot, Unsaved, Velocity, FaceVelocity, Lifetime, Particles)
_STEERING = (ViewState, Fly, Follow, Orbit, PanZoom)  # Of a camera.
_WHITE = (1.0,) * 4


def export(world: World, path: PathLike) -> None:
    if (file := as_path(path)).suffix.lower() != ".glb":
        raise BadValueError(
            f"{file}: the name must end in .glb. For all of a world, use world.save."
        )
    document = _Scene(world).document
    document.write(file)
    if document.losses:
        lines = "".join(f"\n- {what} ({_whose(who)})" for what, who in document.losses.items())
        warnings.warn(f"{file}: glTF cannot hold these:{lines}", ModelWarning, stacklevel=3)


def _whose(entities: set[int]) -> str:
    return f"entity {min(entities)}" + f" and {len(entities) - 1:,} more" * (len(entities) > 1)


def _is_lost(component: object) -> bool:
    built_in = (cls.__module__.startswith("ecsgl.components.") for cls in type(component).__mro__)
    return any(built_in) and not isinstance(component, (*_WRITTEN, *_UNSEEN))


class _Scene:
    def __init__(self, world: World) -> None:
        self.document = document = Document()
        self._world, self._clips = world, Clips(document)
        self._materials, self._meshes = MaterialWriter(document), MeshWriter(document)
        entities = sorted({*world, *(entity for entity, *_ in world.query(Camera))})
        self._held = {entity: world.components(entity) for entity in entities}
        self._numbers: dict[int, int] = {}  # Of the entities' nodes.
        self._inherited: dict[int, tuple[tuple[float, ...], bool]] = {}  # Tint, and being in 2D.
        self._tops: list[int] = []
        self._skins: dict[Skin, int] = {}
        self._boxes: list[linalg.Box | None] = []
        for document.entity in entities:
            self._entity(document.entity)
        reach = self._reach()
        for document.entity, camera in self._each(Camera).items():
            self._camera(document.entity, camera, reach)
        for entity, material in self._each(Material).items():
            for paint in self._materials.paints.get(material, {}).values():
                own = document.json["materials"][paint.number]
                target = Animated("materials", paint.number, own, paint.tint)
                self._clips.targets[entity, "material"].append(target)
        self._clips.write(self._each(Animator))
        self._finish()

    def _get(self, entity: int, cls: type[T]) -> T | None:
        return next((one for one in self._held.get(entity, ())[::-1] if isinstance(one, cls)), None)

    def _each(self, cls: type[T]) -> dict[int, T]:
        return {entity: one for entity in self._held if (one := self._get(entity, cls)) is not None}

    def _json(self, node: int) -> Json:
        return self.document.json["nodes"][node]  # type: ignore[no-any-return]

    def _child(self, parent: int | None, **members: Any) -> int:
        node = self.document.add("nodes", members)
        (self._tops if parent is None else self._json(parent).setdefault("children", [])).append(
            node
        )
        return node

    def _node(self, entity: int) -> int:
        """It is made when it is first needed, after its ancestors."""
        line: list[tuple[int, int]] = []
        above = entity
        while above in self._held and above not in self._numbers:
            parent = self._get(above, Parent)
            line.append((above, above := parent.entity if parent else 0))
        for one, above in reversed(line):
            node = self._numbers[one] = self._child(self._numbers.get(above), **self._members(one))
            self._clips.targets[one, ""].append(Animated("nodes", node, self._json(node)))
            tint, flat = self._inherited.get(above, (_WHITE, False))
            if own := self._get(one, Tint):
                tint = tuple(np.nan_to_num(np.multiply(tint, own.color.linear())).tolist())
            flat |= any(getattr(held, "role", "") == "space" for held in self._held[one])
            self._inherited[one] = tint, flat
        return self._numbers[entity]

    def _members(self, entity: int) -> Json:
        own: Json = {"name": name.text} if (name := self._get(entity, Name)) else {}
        if t := self._get(entity, Transform):
            if np.isfinite([*t.position, *t.rotation, *t.scale]).all() and any(t.rotation):
                turn = linalg.normalized(np.array(t.rotation)).clip(-1, 1)
                own |= {"translation": tuple(t.position), "rotation": turn, "scale": tuple(t.scale)}
            else:  # It is not drawn.
                own["scale"] = (0, 0, 0)
        if self._get(entity, Hidden):
            put(own, f"extensions.{VISIBILITY}.visible", False)
        return own

    def _entity(self, entity: int) -> None:
        held = self._held[entity]
        if self._get(entity, Name) == FILL_NAME:
            return  # Loading adds it again.
        if any(isinstance(one, _PLACED) for one in held):
            self._node(entity)
        steering = _STEERING if self._get(entity, Camera) else ()
        for one in held:
            if _is_lost(one) and not isinstance(one, steering):
                self.document.lose(type(one).__name__)
            elif isinstance(one, Light):
                self._light(entity, one)
        drawables = (one for one in held if isinstance(one, Drawable))
        pieces = [piece for one in drawables for piece in self._pieces(entity, one)]
        if surfaces := [one for piece in pieces for one in self._surfaces(entity, piece)]:
            self._mesh(entity, surfaces)

    def _pieces(self, entity: int, drawable: Drawable) -> list[Piece]:
        lose, name = self.document.lose, type(drawable).__name__
        if isinstance(drawable, GLDrawable):
            lose(name)
            return []
        if self._inherited[entity][1] or drawable.planar:
            lose(f"{name} in 2D")
            return []
        pieces, read = resolve(drawable, State())
        if "time" in read or isinstance(drawable, Lod):
            lose("the coarser levels of a Lod" if "time" not in read else "all but the first time")
        kept = [one for one in pieces if one.walk.volume is None and not one.mesh.planar]
        if len(kept) < len(pieces):
            lose(name)
        if any(one.walk.overlays for one in kept):
            lose("Overlays")
        return [one for one in kept if one.mesh.geometry.faces]

    def _surfaces(self, entity: int, piece: Piece) -> list[Surface]:
        mesh, own, table = piece.mesh, piece.walk.material, self._get(entity, MaterialTable)
        parts: list[tuple[int | None, Material]] = [
            (None, own or self._get(entity, Material) or NEUTRAL)
        ]
        if table and not own:
            whole = mesh.face_materials is None
            parts = [(None if whole else n, table[n]) for n in sub_materials(mesh, len(table))]
        texture = piece.walk.texture
        if not (texture or (own and "color" in own.textures)):
            texture = self._get(entity, Texture)
        tint = self._inherited[entity][0]
        return [Surface(mesh, n, self._materials.of(one, texture, tint, mesh)) for n, one in parts]

    def _mesh(self, entity: int, surfaces: list[Surface]) -> None:
        node, meshes = self._numbers[entity], [one.mesh for one in surfaces]
        skin, instances = self._get(entity, Skin), self._get(entity, Instances)
        if not (skin and skin.joints and any(mesh.joints is not None for mesh in meshes)):
            skin = None
        datum = ORIGIN if skin or instances else meshes[0].geometry.datum
        if instances and skin:
            self.document.lose("Instances of a skinned mesh")
        elif instances:
            if (placed := self._instances(instances)) is None:
                return
            node = self._child(node, **placed)
        elif datum != ORIGIN:
            node = self._child(node, translation=datum)
        self._boxes += [mesh.bounds for mesh in meshes]
        targets = self._morph(entity, node, max(map(target_count, meshes)))
        rig = Rig(len(skin.joints) if skin else 0, targets, datum)
        self._json(node)["mesh"] = self._meshes.of(surfaces, rig)
        if skin:
            spare = any(needs_spare(mesh, rig.joints) for mesh in meshes)
            self._json(node)["skin"] = self._skin(node, skin, spare=spare)

    def _instances(self, instances: Instances) -> Json | None:
        arrays, datum = instances.part.arrays, instances.part.datum
        drawn = np.isfinite(np.hstack(list(arrays.values()))).all(axis=1)
        rows = {"TRANSLATION": arrays["positions"][drawn] - datum}
        if "rotations" in arrays:
            rows["ROTATION"] = linalg.normalized(arrays["rotations"][drawn])
        if "scales" in arrays:
            rows["SCALE"] = arrays["scales"][drawn]
        if (colors := arrays.get("colors")) is not None:  # As three.js reads them.
            rows["_COLOR_0"] = to_linear(colors[drawn, :3])
            if instances.part.translucent:
                self.document.lose("the alpha of Instances")
        if not drawn.any():
            return None
        attributes = {
            name: self.document.accessor(values, "instances") for name, values in rows.items()
        }
        return {"translation": datum, "extensions": {INSTANCING: {"attributes": attributes}}}

    def _morph(self, entity: int, node: int, count: int) -> tuple[str, ...]:
        """Returns the names of its targets."""
        morph, names, weights = self._get(entity, Morph), [], []
        for which in range(count):
            target = morph.targets[which] if morph and which < len(morph.targets) else 0
            name, weight = self._get(target, Name), self._get(target, MorphWeight)
            names.append(name.text if name else f"target {which}")
            weights.append(float(np.nan_to_num(weight.value)) if weight else 0.0)
            if weight:
                self._clips.weights[target].append((node, which))
        if count:
            self._json(node)["weights"] = weights
        return tuple(names)

    def _skin(self, node: int, skin: Skin, *, spare: bool) -> int:
        """What follows no joint follows the skinned entity, and so needs a skin of its own."""
        shared = not spare and all(joint in self._held for joint in skin.joints)
        if shared and skin in self._skins:
            return self._skins[skin]
        joints: dict[int, Any] = {}
        pairs = zip((*skin.joints, *[0] * spare), (*skin.binds, linalg.IDENTITY), strict=False)
        for entity, bind in pairs:
            joint = self._node(entity) if entity in self._held else self._child(node)
            own = np.vstack([bind if entity in self._held else linalg.IDENTITY, (0, 0, 0, 1)])
            joints[self._child(joint) if joint in joints else joint] = own.T  # None may come twice.
        binds = self.document.accessor(list(joints.values()), "binds")
        number = self.document.add("skins", {"joints": list(joints), "inverseBindMatrices": binds})
        if shared:
            self._skins[skin] = number
        return number

    def _light(self, entity: int, light: Light) -> None:
        if (own := light_json(self.document, light)) is None:
            return
        node, turn = self._numbers[entity], None
        if isinstance(light, DirectionalLight | SpotLight) and light.direction != (0, 0, -1):
            ahead = np.array([light.direction])
            turn = Quat(*linalg.looking_quaternions(ahead, np.eye(3)[[abs(ahead).argmin()]])[0])
            turn = TURNS[self._world.up] * turn if light.upright else turn
        if turn or LIGHTS in self._json(node).get("extensions", ()):
            node = self._child(node, rotation=np.clip(turn or (0, 0, 0, 1), -1, 1))
        number = self.document.add(f"extensions.{LIGHTS}.lights", own)
        put(self._json(node), f"extensions.{LIGHTS}.light", number)
        self._clips.targets[entity, "light"].append(
            Animated(f"extensions/{LIGHTS}/lights", number, own)
        )

    def _camera(self, entity: int, camera: Camera, reach: float) -> None:
        own = camera_json(self.document, camera, reach)
        number = self._json(self._node(entity))["camera"] = self.document.add("cameras", own)
        self._clips.targets[entity, "camera"].append(Animated("cameras", number, own))

    def _reach(self) -> float:
        """Roughly how far the cameras are from what is drawn."""
        placed = [*self._each(Camera), *self._each(Drawable)] if self._each(Camera) else []
        points = np.array([self._world.matrix(entity)[:3, 3] for entity in placed]).reshape(-1, 3)
        box = linalg.box_of(points[np.isfinite(points).all(axis=1)])
        sizes = [
            float(np.linalg.norm(one[1] - one[0])) for one in (box, *self._boxes) if one is not None
        ]
        return max(sizes, default=0) or 1.0

    def _finish(self) -> None:
        """glTF has +Y up, and a skin's joints must have one root."""
        tops, up = self._tops, self._world.up
        if tops and (up != Y or ("skins" in self.document.json and len(tops) > 1)):
            back = np.multiply(TURNS[up], (-1, -1, -1, 1))
            tops = [
                self.document.add("nodes", {"name": "world", "rotation": back, "children": tops})
            ]
        self.document.json |= {"scene": 0, "scenes": [{"nodes": tops} if tops else {}]}
