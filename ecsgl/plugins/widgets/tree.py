"""The tree of widgets, kept in step with the world. Python runs only for what has changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import esper
import numpy as np

from ecsgl import Crop, Hidden, Hud, Label, Parent, Transform, Vec3, World
from ecsgl.plugins.widgets import layout, looks
from ecsgl.plugins.widgets.components import Control, Stack, StackPlace, TextField, Theme, Widget
from ecsgl.plugins.widgets.node import Box, Pair, WidgetNode, scrollers
from ecsgl.plugins.widgets.parts import Parts, WidgetPart, height
from ecsgl.toolkit import Changes, errors, schema

_USUAL = Theme()


class Facts(NamedTuple):
    """What an entity has that matters to its descendants."""

    parent: int = 0
    space: Hud | Label | None = None
    theme: Theme | None = None
    widget: type | None = None
    disabled: bool = False
    hidden: bool = False


_NO_FACTS = Facts()


class WidgetTree:
    def __init__(self, world: World) -> None:
        self.world = world
        self.hovered = self.pressed = self.focused = 0  # Entities.
        self._start()

    def _start(self) -> None:
        world = self.world
        self._changes = Changes(world, Widget, Theme, WidgetPart, Parent, Hidden, Hud, Label)
        self._places = Changes(world, StackPlace)
        self._shapes: Changes | None = None  # Most games have many, and none in a stack.
        self._facts: dict[int, Facts] = {}
        self._children: dict[int, set[int]] = defaultdict(set)
        self._themes: dict[int, Theme] = {}  # Those that are on no widget.
        self._parts, self._tallest, self._torn = Parts(world), tuple[float, ...](), False
        self._unpainted: set[int] = set()
        self._scrollers: set[WidgetNode] = set()
        self.nodes: dict[int, WidgetNode] = {}
        self.claims: dict[int, None] = {}  # The controls that are `focused`, from the oldest claim.
        self.targets: dict[int, Box] = {}  # What the mouse can be over.
        self.revision = object()  # Of the targets.

    def update(self, tallest: Pair) -> None:
        """`tallest` is the room in the view and in the window. One cut short is made afresh."""
        if self._torn:
            self._start()
        self._torn = True
        resized, self._tallest = tallest != self._tallest, tallest
        stale = {e for e, node in self.nodes.items() if node.tracks[1]} if resized else set()
        while stale := stale | self._take_changes():
            self._lay_out(stale)
            self._settle_focus()
            stale = set()
        self._hold_in_place()
        while self._unpainted:
            if node := self.nodes.get(self._unpainted.pop()):
                self._paint(node)
        self._torn = False

    def set_state(self, name: str, entity: int) -> None:
        """Say which entity is hovered, pressed or focused."""
        if (old := getattr(self, name)) != entity:
            setattr(self, name, entity)
            self._unpainted |= {old, entity}
            for one in (old, entity) if name != "focused" else ():
                if (node := self.nodes.get(one)) and isinstance(node.item, Control):
                    setattr(node.item, f"_{name}", one == entity)

    def repaint(self, node: WidgetNode) -> None:
        self._unpainted.add(node.entity)

    def usable(self, entity: int) -> bool:
        """Whether it is a widget that is neither hidden nor disabled."""
        blocked = (facts.hidden or facts.disabled for facts in self._lineage(entity))
        return entity in self.nodes and not any(blocked)

    def _settle_focus(self) -> None:
        """The latest claim wins, and ends the others in its menu."""
        before = self.focused
        self.set_state("focused", next(filter(self.usable, reversed(self.claims)), 0))
        if self.focused == before or not (node := self.nodes.get(self.focused)):
            return
        for other in map(self.nodes.__getitem__, filter(self.usable, self.claims)):
            other.item.focused = other is node or other.root is not node.root
        # A scroll that comes with it, as in a restore, is kept.
        if node.painted is not None and all(s.scroll == s.painted for s in scrollers(node.stack)):
            node.scroll_into_view()

    def _hold_in_place(self) -> None:
        with self.world.query(StackPlace, Transform) as (places, transforms):
            if len(places):
                wanted = places.position.copy()
                for stack in filter(attrgetter("item.scroll"), self._scrollers):
                    wanted[np.isin(places.entities, stack.members), :2] += stack.scrolled_by
                if (transforms.position != wanted).any():
                    transforms.position = wanted

    def _take_changes(self) -> set[int]:
        """Returns the entities whose nodes may be out of date."""
        stale = set[int]()
        for entity in self._changes.take().tolist():
            stale |= self._read(entity)
        for entity in self._places.take().tolist():  # Most are its own work, and some a restore's.
            if not self._is_in_place(entity):
                stale.add(entity)
        if self._shapes:
            stale |= self.nodes.keys() & self._shapes.take().tolist()
        return stale

    def _is_in_place(self, entity: int) -> bool:
        if not (entity in self.nodes and self.world.has(entity, StackPlace, Transform)):
            return False
        return self.world.get(entity, StackPlace).position == self.nodes[entity].placed

    def _read(self, entity: int) -> set[int]:
        own = {type(one): one for one in self._components(entity)}
        if owner := self._parts.owners.get(entity):
            if own.get(Parent) == Parent(owner) and WidgetPart in own:
                return set()
            self._parts.drop(owner)
            return {owner, *self._read(entity)}
        if WidgetPart in own:  # It came with a pickled world, or from before an interrupt.
            self.world.despawn(entity)
            return set()
        widgets = (one for one in own.values() if isinstance(one, Widget))
        widget = next(widgets, None)
        if other := next(widgets, None):
            raise errors.StateError(
                f"Entity {entity} has a {type(widget).__name__} and a {type(other).__name__}, "
                f"but can be only one widget. Spawn the other with Parent({entity})."
            )
        theme = next((one for one in own.values() if isinstance(one, Theme)), None)
        old, new = self._facts.pop(entity, _NO_FACTS), _facts_of(own, widget, theme)
        if new != _NO_FACTS:
            self._facts[entity] = new
        if old.parent != new.parent:
            self._adopt(entity, old.parent, new.parent)
        was_everyones = self._themes.pop(entity, None)
        if theme and not widget:
            self._themes[entity] = theme
        if was_everyones or entity in self._themes:
            return {entity, *self.nodes}
        node = self.nodes.get(entity)
        if new == old and node and node.item is widget and node.settings == self._settings(node):
            self._frame(node)  # It has only scrolled.
            return set()
        return set(self._family(entity)) if new != old or theme else {entity}

    def _settings(self, node: WidgetNode) -> list[Any]:
        """All that a stack's own entity says of its layout."""
        own = (Stack, node.item), (Theme, self._facts[node.entity].theme)
        fields = ((one, name) for cls, one in own if isinstance(one, cls) for name in schema(cls))
        return [getattr(one, name) for one, name in fields if name != "scroll"]

    def _adopt(self, entity: int, old: int, new: int) -> None:
        if old:
            self._children[old].discard(entity)
            if not self._children[old]:
                del self._children[old]
        if new:
            self._children[new].add(entity)

    def _components(self, entity: int) -> tuple[Any, ...]:
        return esper.components_for_entity(entity) if entity in self.world else ()

    def _family(self, entity: int) -> list[int]:
        family = [entity]
        for one in family:
            # Changes are read one by one, so a child may have become its parent's parent.
            family += self._children.get(one, set()) - {entity}
        return family

    def _lineage(self, entity: int) -> Iterator[Facts]:
        """Its own facts, then its parent's, and so on."""
        while facts := self._facts.get(entity):
            yield facts
            entity = facts.parent

    def _lay_out(self, stale: set[int]) -> None:
        """Measure from the leaves up, as far as sizes change; then arrange from there down."""
        dirty, known = set[WidgetNode](), filter(None, map(self.nodes.get, stale))
        orders = {id(one.handle): (one.order, one.handle) for one in known if one.handle}
        for entity in sorted(stale, key=lambda entity: len(list(self._lineage(entity)))):
            dirty.update(self._refresh(entity))
            if node := self.nodes.get(entity):
                own = self.world.get(entity, StackPlace, None)
                node.order, node.handle = orders.get(id(own), (entity, own))
        levels = defaultdict[int, set[WidgetNode]](set)
        for node in dirty:
            if self.nodes.get(node.entity) is node:
                levels[node.depth].add(node)
        for depth in range(max(levels, default=0), -1, -1):
            for node in levels[depth]:
                if self._measure(node) and node.stack:
                    levels[depth - 1].add(node.stack)
        for depth in range(max(levels) + 1):
            for node in sorted(levels[depth], key=lambda node: node.entity):
                self._arrange(node)

    def _refresh(self, entity: int) -> Iterator[WidgetNode]:
        """Make, update or drop an entity's node. Yields those that need laying out."""
        lineage, node = list(self._lineage(entity)), self.nodes.get(entity)
        own = lineage[0] if lineage else _NO_FACTS
        stack = self.nodes.get(own.parent)
        stack = stack if stack and isinstance(stack.item, Stack) else None
        if not stack and self.world.has(entity, StackPlace):
            self.world.remove(entity, StackPlace)
        if not (node or stack or own.widget):
            return
        kinds = (Widget,) if own.widget or not stack else layout.SHAPES
        item = next((one for one in self._components(entity) if isinstance(one, kinds)), None)
        if stack and not (own.widget or self._shapes):
            self._shapes = Changes(self.world, *layout.SHAPES, ignore=("frame", "flip_x", "flip_y"))
        if node and (node.stack is not stack or node.hidden != own.hidden or item is not node.item):
            yield from filter(None, (node.stack, stack))
        if node and type(item) is not type(node.item):
            self._drop(node)
            node = None
        if item is None:
            return
        themes = (facts.theme for facts in lineage if facts.theme and facts.widget)
        theme = next(themes, self._themes[max(self._themes)] if self._themes else _USUAL)
        node = self.nodes[entity] = node or WidgetNode(entity, item, theme)
        if stack and not (own.hidden or self._is_in_place(entity)):
            self.world.add(
                entity, *(self.world.get(entity, c, c()) for c in (StackPlace, Transform))
            )
            node.placed = ()
            yield stack
        node.item, node.theme, node.stack, node.hidden = item, theme, stack, own.hidden
        node.depth = stack.depth + 1 if stack else 0
        node.space = next((facts.space for facts in lineage if facts.space), None)
        if isinstance(item, Stack) and isinstance(node.space, Label):
            raise errors.StateError(
                f"The Stack of entity {entity} is under a Label, where children's positions are in "
                "3D. Give each widget its own Label(offset=...), or put the stack on the Hud."
            )
        node.disabled = any(facts.disabled for facts in lineage)
        if isinstance(item, Control) and item.focused:
            self.claims[entity] = None
        else:
            self.claims.pop(entity, None)
        yield node

    def _drop(self, node: WidgetNode) -> None:
        self._parts.drop(node.entity)
        self._crop(node, wanted=False)
        for table in (self.nodes, self.claims, self.targets):
            table.pop(node.entity, None)
        self._scrollers.discard(node)
        self.revision = object()

    def _measure(self, node: WidgetNode) -> bool:
        """Returns whether its stack may have to place it anew."""
        before = node.natural, node.anchor, node.offset
        if isinstance(node.item, Stack):
            children = map(self.nodes.get, self._children.get(node.entity, ()))
            shown = (child for child in children if child and not child.hidden)
            node.children = sorted(shown, key=attrgetter("order", "entity"))
            node.members = np.array([child.entity for child in node.children], np.intp)
            node.settings = self._settings(node)
        layout.measure(node, self._tallest)
        return before != (node.natural, node.anchor, node.offset)

    def _arrange(self, node: WidgetNode) -> None:
        if not node.stack:
            node.size = node.natural or (0, 0)
        if isinstance(node.item, Stack):
            for turn, (child, size, (left, top)) in enumerate(layout.arrange(node)):
                resized, child.size = child.size != size, size
                own_left, _, _, own_top = child.box
                if child.placed != (
                    place := (left - own_left, top - own_top, height(node, turn=turn))
                ):
                    child.placed = place
                    self.world.get(child.entity, StackPlace).position = Vec3(*place)
                if resized:
                    self._arrange(child)
            (self._scrollers.add if node.excess else self._scrollers.discard)(node)
        self._frame(node)

    def _frame(self, node: WidgetNode) -> None:
        """Fit what is its own to its size: its crop, the mouse's target, and its parts."""
        self._crop(node, wanted=node.excess > 0)
        box = node.box if isinstance(node.item, Control) or node.has_panel or node.excess else None
        if box != self.targets.get(node.entity):
            self.revision = object()
            if box:
                self.targets[node.entity] = box
            else:
                del self.targets[node.entity]
        if isinstance(node.item, Widget):
            self._unpainted.add(node.entity)

    def _crop(self, node: WidgetNode, *, wanted: bool) -> None:
        """A stack's `Crop` is the tree's to set."""
        if wanted:
            (left, top, right, bottom), (x, y) = looks.frame(node), node.centre
            size = node.size[0] - left - right, node.size[1] - top - bottom
            if (crop := self.world.get(node.entity, Crop, None)) is None:
                self.world.add(node.entity, crop := Crop())
            crop.size = (0, max(size[1], 1e-3)) if node.axis else (max(size[0], 1e-3), 0)
            crop.offset = x + (left - right) / 2, y + (bottom - top) / 2
        elif isinstance(node.item, Stack) and self.world.has(node.entity, Crop):
            self.world.remove(node.entity, Crop)

    def _paint(self, node: WidgetNode) -> None:
        node.painted = 0
        if isinstance(node.item, Stack):
            node.painted = node.item.scroll = node.scroll  # Once the layout has settled.
        if isinstance(node.item, TextField):
            _keep_caret_in_sight(node, focused=self.focused == node.entity)
        if isinstance(node.item, Widget):
            states = self.hovered, self.pressed, self.focused
            state = looks.Interaction(*(one == node.entity and not node.disabled for one in states))
            self._parts.show(node, looks.patches(node, state))


def _facts_of(own: dict[type, Any], widget: Widget | None, theme: Theme | None) -> Facts:
    parent, space = own[Parent].entity if Parent in own else 0, own.get(Hud) or own.get(Label)
    kind, disabled = (type(widget), widget.disabled) if widget else (None, False)
    return Facts(parent, space, theme, kind, disabled, Hidden in own)


def _keep_caret_in_sight(node: WidgetNode, *, focused: bool) -> None:
    places, room, end = looks.carets(node), looks.text_room(node), len(node.item.text)
    if not focused:
        node.caret = node.mark = end
    ends = node.caret, node.mark
    node.caret, node.mark = (min((one for one in places if one >= at), default=end) for at in ends)
    x, excess = places[node.caret], max(max(places.values()) - room, 0)
    node.shift = min(max(node.shift, x - room), x, excess) if focused else 0
