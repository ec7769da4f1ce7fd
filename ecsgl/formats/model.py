"""What a file holds, ready to be spawned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ecsgl.components.drawable import Drawable
from ecsgl.components.hierarchy import Parent
from ecsgl.components.mesh import Mesh
from ecsgl.components.transform import Transform
from ecsgl.core import checks, maths
from ecsgl.core.columns import Column
from ecsgl.world.world import World


@dataclass(frozen=True)
class Node:
    """The components of one entity, and its children."""

    components: tuple[Any, ...] = ()
    children: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Model:
    """A tree of components. Every spawned copy shares its meshes, textures and materials."""

    name: str
    root: Node
    animations: tuple[str, ...] = ()  # The names of its clips.

    @property
    def drawables(self) -> list[Drawable]:
        nodes = [self.root]
        for node in nodes:
            nodes += node.children
        return [c for node in nodes for c in node.components if isinstance(c, Drawable)]

    @property
    def meshes(self) -> list[Mesh]:
        return [drawable for drawable in self.drawables if isinstance(drawable, Mesh)]

    @property
    def bounds(self) -> maths.Box | None:
        """The low and the high corner of the box around it; None if it is empty."""
        return maths.union([drawable.bounds for drawable in self.drawables])

    def spawn(self, world: World, *components: Any) -> int:
        """Make its entities, and return the root. That gets `components`, in place of its own."""
        checks.instance(World)("The world to spawn in", world)
        own = (Transform(), *_fresh(self.root), *components)
        root = world.spawn(*{type(component): component for component in own}.values())
        waiting = [(root, child) for child in self.root.children]
        for parent, node in waiting:
            entity = world.spawn(Parent(parent), *_fresh(node))
            waiting += [(entity, child) for child in node.children]
        return root


def _fresh(node: Node) -> list[Any]:
    return [c.copy() if isinstance(c, Column) else c for c in node.components]
