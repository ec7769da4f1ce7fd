"""A file's scene as a tree of components."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecsgl.components.animation.deformers import Morph, MorphWeight, Skin
from ecsgl.components.spatial.hierarchy import Hidden, Name
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.companions import listed
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.animations import Animations
from ecsgl.formats.gltf.cameras import read_camera
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.lights import exposed, read_light
from ecsgl.formats.gltf.materials import Materials
from ecsgl.formats.gltf.meshes import Meshes, default_weights
from ecsgl.formats.gltf.placement import instances, transforms
from ecsgl.formats.gltf.pointers import INSTANCING, LIGHTS, VISIBILITY
from ecsgl.formats.model import Node

MAX_DEPTH, MAX_ENTITIES = 1024, 1_000_000
_PER_ROW = 256  # Bytes, roughly, for one entity's use of a primitive, a joint or a weight.


def read_gltf(path: Path) -> Node:
    """The default scene, or else the first. Without any, all the nodes, or all the meshes."""
    return _Tree(Container(path)).root()


class _Tree:
    def __init__(self, container: Container) -> None:
        self._container, self._file = container, container.root
        self._accessors = Accessors(container)
        self._animations = Animations(container, self._accessors)
        self._materials = Materials(container, self._animations.paths)
        self._meshes = Meshes(container, self._accessors, self._materials)
        self._nodes = self._file.children("nodes")
        self._children = {node: node.follow_all("children", "nodes") for node in self._nodes}
        self._parents: dict[Entry, Entry] = {}
        for parent, children in self._children.items():
            for child in children:
                if self._parents.setdefault(child, parent) is not parent:
                    raise BadValueError(f"It is inconsistent: {child.where} has two parents.")
        self._numbers = itertools.count(len(self._nodes))  # For weights and animated materials.
        self._entities = 0

    def root(self) -> Node:
        if not self._nodes:
            meshes = self._file.children("meshes")
            nodes = tuple(Node(self._meshes.components(mesh)) for mesh in meshes)
            return Node((), nodes, variants=self._meshes.variants())
        tops = list(dict.fromkeys(map(self._top, self._scene())))
        shown = set(self._descend(tops))
        self._report_unshown(shown)
        # A skeleton that the scene leaves out still poses its mesh, but draws nothing itself.
        skins = {node.follow("skin", "skins") for node in shown if "skin" in node}
        joints = {joint for skin in skins for joint in skin.follow_all("joints", "nodes")} - shown
        tops += sorted(set(map(self._top, joints)), key=lambda node: node.index)
        built: dict[Entry, Node] = {}
        for entry in reversed(self._descend(tops)):
            children = [built[child] for child in dict.fromkeys(self._children[entry])]
            built[entry] = self._node(entry, children, shown=entry in shown)
        nodes = (*(built[top] for top in tops), *self._material_nodes())
        root, exposure = exposed(Node((), nodes, variants=self._meshes.variants()))
        animator = self._animations.animator(exposure)
        own = (animator,) if animator.clips else ()
        return replace(root, components=own, animated=tuple(self._animations.assets))

    def _material_nodes(self) -> Iterator[Node]:
        """Tracks move entities, so each material that is animated gets one, which draws nothing."""
        for entry, material in self._materials.made():
            if entry in self._animations.paths:
                self._animations.note_asset(entry, number := next(self._numbers), material)
                yield Node((material,), (), number)

    def _report_unshown(self, shown: set[Entry]) -> None:
        if any("MSFT_lod" in node.extensions for node in shown):
            return  # Its coarser levels are in no scene.
        holders = [node for node in self._nodes if "mesh" in node]
        unshown = [node for node in holders if node not in shown]
        if lost := unshown if holders else self._file.children("meshes"):
            names = listed(entry.title for entry in lost)
            self._container.warn(f"what is not in its default scene is left out: {names}.")

    def _scene(self) -> list[Entry]:
        if not (scenes := self._file.children("scenes")):
            return self._nodes
        scene = self._file.follow("scene", scenes) if "scene" in self._file else scenes[0]
        return list(scene.follow_all("nodes", "nodes"))

    def _top(self, node: Entry) -> Entry:
        for _ in range(MAX_DEPTH):
            if node not in self._parents:
                return node
            node = self._parents[node]
        raise _too_deep(node)

    def _descend(self, tops: list[Entry]) -> list[Entry]:
        """Parents first."""
        found, level = [], tops
        for _ in range(MAX_DEPTH):
            found += level
            level = [child for node in level for child in dict.fromkeys(self._children[node])]
            if not level:
                return found
        raise _too_deep(level[0])

    def _node(self, entry: Entry, children: list[Node], *, shown: bool) -> Node:
        self._count(1)
        *outer, transform = transforms(entry)
        components: list[Any] = [transform, *([Name(entry.name)] if entry.name else [])]
        visible = entry.extension(VISIBILITY).get("visible", checks.flag, True)
        rests = {field: getattr(transform, field) for field in transform.fields}
        self._animations.note_node(entry, visible=float(visible), **rests)
        if not visible:
            components.append(Hidden())
        if shown and "camera" in entry:
            components.append(read_camera(camera := entry.follow("camera", "cameras")))
            self._animations.note_asset(camera, entry.index, components[-1])
        if shown and "light" in (lit := entry.extension(LIGHTS)):
            lights = self._file.extension(LIGHTS).children("lights")
            components.append(read_light(light := lit.follow("light", lights)))
            self._animations.note_asset(light, entry.index, components[-1])
        if shown and "mesh" in entry:
            drawn, weights = self._mesh(entry, entry.follow("mesh", "meshes"))
            children += weights
            attributes = entry.extension(INSTANCING).child("attributes")
            places = instances(attributes, self._accessors, self._count)
            if places is None:
                components += drawn
            else:
                rows = len(weights) + sum(len(s.joints) for s in drawn if isinstance(s, Skin))
                self._container.spend(_PER_ROW * rows * len(places), entry)
                children += [Node((*place, *drawn)) for place in places]
        node = Node(tuple(components), tuple(children), entry.index)
        return Node(tuple(outer), (node,)) if outer else node

    def _mesh(self, node: Entry, mesh: Entry) -> tuple[list[Any], list[Node]]:
        """What draws it, and a node for the weight of each morph target."""
        drawn, defaults = list(self._meshes.components(mesh)), default_weights(node, mesh)
        if "skin" in node and (needed := self._meshes.joints_needed[mesh]):
            drawn.append(self._skin(node.follow("skin", "skins"), mesh, needed))
        self._count(len(defaults))
        self._container.spend(_PER_ROW * len(mesh.children("primitives")), node)
        rests = {next(self._numbers): weight for _, weight in defaults}
        for owner in (node,) if "weights" in node else (node, mesh):
            self._animations.note_weights(owner, rests)
        if rests:
            drawn.append(Morph(rests))
        pairs = zip(defaults, rests, strict=True)
        return drawn, [Node((Name(name), MorphWeight(rest)), (), n) for (name, rest), n in pairs]

    def _skin(self, entry: Entry, mesh: Entry, needed: int) -> Skin:
        joints, binds = entry.follow_all("joints", "nodes"), None
        if needed > len(joints):
            raise BadValueError(
                f"It is inconsistent: {mesh.where} uses joint {needed - 1}, "
                f"but {entry.where} has only {len(joints)}."
            )
        self._container.spend(_PER_ROW * len(joints), entry)
        if "inverseBindMatrices" in entry:
            columns = self._accessors.read(entry, "inverseBindMatrices", "MAT4")
            if len(columns) < len(joints):
                raise BadValueError(f"It is inconsistent: {entry.where} has too few matrices.")
            binds = columns[: len(joints)].reshape(-1, 4, 4).swapaxes(1, 2)
        with entry.blamed():
            return Skin([joint.index for joint in joints], binds)

    def _count(self, entities: int) -> None:
        self._entities += entities
        if self._entities > MAX_ENTITIES:
            raise BadValueError(
                f"Its nodes, instances and morph targets pass the limit of {MAX_ENTITIES:,}."
            )


def _too_deep(node: Entry) -> BadValueError:
    return BadValueError(f"{node.where} is its own ancestor, or is over {MAX_DEPTH:,} nodes deep.")
