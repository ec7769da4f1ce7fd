"""A file's scene as a tree of components."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

from ecsgl.components.animation.deformers import Morph, MorphWeight, Skin
from ecsgl.components.spatial.hierarchy import Hidden, Name
from ecsgl.components.spatial.transform import Transform
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError
from ecsgl.formats.companions import listed
from ecsgl.formats.gltf.accessors import Accessors
from ecsgl.formats.gltf.animations import AnimationTarget, read_animator
from ecsgl.formats.gltf.cameras import read_camera
from ecsgl.formats.gltf.container import Container
from ecsgl.formats.gltf.entries import Entry
from ecsgl.formats.gltf.lights import exposed, read_light
from ecsgl.formats.gltf.meshes import Meshes, default_weights
from ecsgl.formats.gltf.placement import instances, transforms
from ecsgl.formats.model import Node

MAX_DEPTH, MAX_ENTITIES = 1024, 1_000_000
_PER_ROW = 256  # Bytes, roughly, for one entity's use of a primitive, a joint or a weight.
_LIGHTS, _INSTANCING = "KHR_lights_punctual", "EXT_mesh_gpu_instancing"


def read_gltf(path: Path) -> Node:
    """The default scene, or else the first. Without any, all the nodes, or all the meshes."""
    return exposed(_Tree(Container(path)).root())


class _Tree:
    def __init__(self, container: Container) -> None:
        self._container, self._file = container, container.root
        self._accessors = Accessors(container)
        self._meshes = Meshes(container, self._accessors)
        self._nodes = self._file.children("nodes")
        self._children = {node: node.follow_all("children", "nodes") for node in self._nodes}
        self._parents: dict[Entry, Entry] = {}
        for parent, children in self._children.items():
            for child in children:
                if self._parents.setdefault(child, parent) is not parent:
                    raise BadValueError(f"It is inconsistent: {child.where} has two parents.")
        self._numbers = itertools.count(len(self._nodes))  # For the weights of morph targets.
        self._targets: dict[tuple[Entry, str], list[AnimationTarget]] = {}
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
        animator = read_animator(self._container, self._accessors, self._targets)
        own, nodes = (animator,) if animator.clips else (), tuple(built[top] for top in tops)
        return Node(own, nodes, variants=self._meshes.variants())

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
        for field in Transform.fields:
            self._targets[entry, field] = [AnimationTarget(entry.index, getattr(transform, field))]
        if not entry.extension("KHR_node_visibility").get("visible", checks.flag, True):
            components.append(Hidden())
        if shown and "camera" in entry:
            components.append(read_camera(entry.follow("camera", "cameras")))
        if shown and "light" in (lit := entry.extension(_LIGHTS)):
            lights = self._file.extension(_LIGHTS).children("lights")
            components.append(read_light(lit.follow("light", lights)))
        if shown and "mesh" in entry:
            drawn, weights = self._mesh(entry, entry.follow("mesh", "meshes"))
            children += weights
            attributes = entry.extension(_INSTANCING).child("attributes")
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
        targets = [AnimationTarget(next(self._numbers), weight) for _, weight in defaults]
        self._targets[node, "weight"] = targets
        if targets:
            drawn.append(Morph(target.number for target in targets))
        pairs = zip(defaults, targets, strict=True)
        return drawn, [
            Node((Name(name), MorphWeight(t.rest)), (), t.number) for (name, _), t in pairs
        ]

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
