"""Keeping the store a mirror of esper, through plain esper calls, edits and interrupts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import esper

from ecsgl.core.interrupts import completed, tearing
from ecsgl.ecs.columns import Column, is_bound, revive
from ecsgl.world.bridge import esper_bridge, reconcile
from ecsgl.world.store import Store
from ecsgl.world.views import IsView


class Mirror:
    """Its esper world must be current. `on_mend` is called once a torn store has been emptied."""

    def __init__(self, store: Store, on_mend: Callable[[], None]) -> None:
        self.store, self._on_mend = store, on_mend
        self.probe = esper_bridge.Probe()
        self.views: list[IsView] = []

    def tear(self) -> None:
        self.store.torn = True

    @tearing
    def catch_up(self) -> None:
        if self.store.torn:
            self._mend()
        if self.probe.tripped():
            try:
                for view in self.views:
                    view.restore()
                reconcile.reconcile(self.store, renumbered=self.probe.renumbered())
                reconcile.mend_hierarchy(self.store)
            finally:
                self.probe.reset()

    def rescan(self, *, torn: bool) -> None:
        """Mirror esper as it is, in the middle of a change: views and parents may be missing."""
        if torn:
            self._mend()
        else:
            esper_bridge.reindex()
            reconcile.reconcile(self.store, renumbered=False)

    def _mend(self, handles: Iterable[Any] = ()) -> None:
        """Mirror esper afresh. `handles` are any that may have been taken out of it."""
        esper_bridge.reindex()
        self.store.clear(esper_bridge.entities(), handles)
        self._on_mend()
        with self.store.events.muted():
            reconcile.reconcile(self.store, renumbered=False)
        self.store.torn = False

    @completed
    def undo(self, count: int, had: dict[int, dict[type, Any]], given: Sequence[Any] = ()) -> None:
        """Put back the components that some entities `had`, and keep only the oldest `count`."""
        self.store.torn, database = True, esper_bridge.entities()
        database.update(had)
        while len(database) > count:
            database.popitem()
        self._mend(given)
        for one in given:
            if isinstance(one, Column) and not is_bound(one):
                revive(one)

    def change(
        self, entity: int, held: dict[type, Any], new: dict[type, Any], gone: type | None = None
    ) -> None:
        self.probe.tripped()
        before, had = len(esper_bridge.entities()), dict(held)
        try:
            for component in new.values():
                esper.add_component(entity, component)
            if gone:
                esper.remove_component(entity, gone)
            self.refresh(entity, held)
        except BaseException:
            self.undo(before, {entity: had}, list(new.values()))
            raise

    def free_handles(self, components: Iterable[Any]) -> None:
        """A handle that plain esper took from its entity is loose once the store knows of that."""
        if any(isinstance(c, Column) and is_bound(c) for c in components):
            self.catch_up()

    def needs_scan(self, entity: int, held: dict[type, Any]) -> bool:
        """Only the whole scan can tell a moved handle from a shared one."""
        lost = self.store.torn or self.probe.renumbered()
        return lost or bool(reconcile.borrowed(self.store, entity, held))

    @tearing
    def refresh(self, entity: int, held: dict[type, Any]) -> None:
        if self.needs_scan(entity, held):
            self.catch_up()
        else:
            reconcile.mirror(self.store, entity, held)
        if IsView in held:
            held[IsView].remember(held)
        self.probe.arm()
