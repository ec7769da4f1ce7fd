"""Parts: the child entities that draw a widget's patches. They are derived, and never saved."""

from __future__ import annotations

from dataclasses import dataclass

from ecsgl import Crop, Label, Parent, Tint, Transform, Unsaved, World
from ecsgl.plugins.widgets.looks import Patch
from ecsgl.plugins.widgets.node import WidgetNode
from ecsgl.toolkit import Internal

# An outermost widget lies above older ones at its z, and has so many layers for its content.
_LIFT, _LAYERS = 1e-9, 256
_OWN_LAYERS = 10  # Of a widget's patches.
_TURNS = 1024  # Within a layer, so that children that overlap do not go by their parts' ages.


@dataclass(frozen=True)
class WidgetPart(Internal):
    """Marks an entity that draws a patch of its parent, which is a widget."""


def height(node: WidgetNode, layer: int = _OWN_LAYERS, *, turn: int = 0) -> float:
    """The z of a layer of a widget; by default, that of its children, each by its `turn`."""
    return _LIFT * ((not node.stack) * node.entity + (layer + turn / _TURNS) / _LAYERS)


class Parts:
    def __init__(self, world: World) -> None:
        self._world = world
        self._drawn: dict[int, list[tuple[int, Patch]]] = {}  # By widget.
        self._labels: dict[int, Label] = {}  # By widget that has one: its own, with no offset.
        self.owners: dict[int, int] = {}  # By part.

    def show(self, node: WidgetNode, patches: list[Patch]) -> None:
        """Edit those parts whose patches differ."""
        (x, y), drawn = node.centre, self._drawn.get(node.entity, [])
        label = node.space if isinstance(node.space, Label) else None
        for layer, patch in enumerate(patches):
            z = height(node, _LAYERS - 1 - _OWN_LAYERS * (node.depth + 1) if patch.front else layer)
            at = x + patch.at[0], y + patch.at[1]
            patches[layer] = patch._replace(at=label.offset + at if label else (*at, z))
        label = label and label.at((0, 0))
        alike = list(map(_kind, patches)) == [_kind(old) for _, old in drawn]
        if not alike or label != self._labels.get(node.entity):
            self.drop(node.entity)
            self._labels |= {node.entity: label} if label else {}
            drawn = [(self._spawn(node.entity, patch), patch) for patch in patches]
        for (part, old), patch in zip(drawn, patches, strict=True):
            if patch != old:
                self._edit(part, old, patch)
        self._drawn[node.entity] = [
            (part, new) for (part, _), new in zip(drawn, patches, strict=True)
        ]

    def drop(self, widget: int) -> None:
        self._labels.pop(widget, None)
        for part, _ in self._drawn.pop(widget, ()):
            del self.owners[part]
            if self._world.has(part, WidgetPart):  # A restore may have given its number to another.
                self._world.despawn(part)

    def _spawn(self, widget: int, patch: Patch) -> int:
        label = self._labels.get(widget)
        own: list[object] = [label.at(patch.at) if label else Transform(patch.at)]
        own += [Tint(patch.color), patch.type(**patch.fields)]
        own += [Crop((patch.crop, 0), backdrop=patch.backdrop)] * bool(patch.crop or patch.backdrop)
        part = self._world.spawn(WidgetPart(), Unsaved(), Parent(widget), *own)
        self.owners[part] = widget
        return part

    def _edit(self, part: int, old: Patch, new: Patch) -> None:
        world = self._world
        if new.fields != old.fields:
            shape: object = world.get(part, new.type)
            for name, value in new.fields.items():
                if value != old.fields[name]:
                    setattr(shape, name, value)
        if new.color != old.color:
            world.get(part, Tint).color = new.color
        if new.crop != old.crop:
            world.get(part, Crop).size = new.crop, 0
        if new.at != old.at and len(new.at) == 2:
            world.add(part, world.get(part, Label).at(new.at))
        elif new.at != old.at:
            world.get(part, Transform).position = new.at


def _kind(patch: Patch) -> tuple[object, ...]:
    """Patches of one kind have the same components. A label's place has no z."""
    return patch.type, len(patch.at), bool(patch.crop), patch.backdrop
