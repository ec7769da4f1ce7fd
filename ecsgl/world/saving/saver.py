"""A world's saver: what its `save`, `snapshot`, `restore` and pickling come down to."""

from __future__ import annotations

import io
import pkgutil
import warnings
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from ecsgl.core import collector
from ecsgl.core.errors import BadTypeError, BadValueError, StateError, brief
from ecsgl.core.files import PathLike, as_path, reading, writing
from ecsgl.core.schema import is_users
from ecsgl.world.animation.player import Player
from ecsgl.world.bridge.mirror import Mirror
from ecsgl.world.saving import archive
from ecsgl.world.saving.capture import capture
from ecsgl.world.saving.classes import Classes, Migrate, checked
from ecsgl.world.saving.encoder import Purpose
from ecsgl.world.saving.plan import RestorePlan
from ecsgl.world.saving.restore import Restore
from ecsgl.world.saving.snapshot import Snapshot
from ecsgl.world.saving.states import States

_REMEMBERED = 32  # Files.
# A saved world under such a name would take the place of a user's model or picture.
_OTHER_FILES = {
    **dict.fromkeys((".glb", ".gltf", ".obj", ".ply", ".stl"), "a model, use world.export"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".tif", ".pdf"), "a picture, use window.save"),
    **dict.fromkeys((".mp4", ".gif"), "a video, use app.record"),
}


class Saver:
    """Its esper world must be current, and the store up to date."""

    def __init__(self, mirror: Mirror, player: Player, states: States) -> None:
        self._mirror, self._player, self._states = mirror, player, states
        self.moves: dict[int, int] = {}  # The entities that the latest restore renumbered.
        # As a snapshot's, by the content of each file that this world has written or read.
        self._origins: dict[Hashable, list[Callable[[], Any]]] = {}

    def snapshot(self, purpose: Purpose = "snapshot") -> Snapshot:
        return capture(self._mirror, self._player, self._states, purpose)

    def save(self, path: PathLike) -> None:
        path = as_path(path)
        if way := _OTHER_FILES.get(path.suffix.lower()):
            raise BadValueError(
                f"{path}: world.save writes a file that only ecsgl reads, such as "
                f'"{path.stem}.ecsgl". For {way}.'
            )
        snapshot = self.snapshot("file")
        with writing(path) as draft, draft.open("wb") as file:
            key = archive.write(snapshot, file)
        self._remember(key, snapshot._origins[self._mirror.store])

    def restore(self, source: Snapshot | PathLike, migrate: Migrate | None) -> dict[int, int]:
        store, migrate = self._mirror.store, checked(migrate)
        if any(table.batches for table in store.tables.values()):
            raise StateError("A world cannot be restored in `with world.query(...)`. Do it after.")
        if isinstance(source, Snapshot):
            plan = self._plan(source, migrate)
            source._origins[store] = plan.objects
        elif isinstance(source, str) or hasattr(source, "__fspath__"):
            with reading(source, "a saved world") as path, path.open("rb") as file:
                snapshot, key = archive.read(file)
                if key in self._origins:
                    snapshot._origins[store] = [ref() for ref in self._origins[key]]
                plan = self._plan(snapshot, migrate)
            self._remember(key, plan.objects)
        else:
            raise BadTypeError(f"restore takes a world.snapshot() or a path, not {brief(source)}.")
        return self._carry_out(plan)

    def pickled(self) -> dict[str, Any]:
        """The file's bytes, and for pickle itself, the user's classes and all that is not data."""
        snapshot, file = self.snapshot("pickle"), io.BytesIO()
        archive.write(snapshot, file)
        classes = {name: cls for name, cls in snapshot._classes.items() if is_users(cls)}
        return {"file": file.getvalue(), "classes": classes, "foreign": snapshot._foreign}

    def unpickle(self, state: dict[str, Any]) -> None:
        snapshot, _ = archive.read(io.BytesIO(state["file"]))
        snapshot._classes, snapshot._foreign = state["classes"], state["foreign"]
        self._carry_out(self._plan(snapshot, {}, lenient=True))

    def _plan(self, snapshot: Snapshot, migrate: Migrate, *, lenient: bool = False) -> RestorePlan:
        with collector.paused():
            classes = Classes(snapshot, migrate, lenient=lenient)
            plan = RestorePlan(self._mirror, snapshot, classes)
        if classes.unknown:
            warnings.warn(f"Left out, as unknown: {', '.join(classes.unknown)}.", stacklevel=5)
        return plan

    def _carry_out(self, plan: RestorePlan) -> dict[int, int]:
        Restore(self._mirror, self._player, plan).run()
        self.moves = plan.moves
        try:
            for entity, view in plan.views.items():
                view.states.restore(plan.view_states[entity])
        finally:
            self._states.restore(plan.states)
        return plan.moves

    def _remember(self, key: Hashable, objects: list[Any]) -> None:
        self._origins.pop(key, None)
        self._origins[key] = list(map(_weakly, objects))
        if len(self._origins) > _REMEMBERED:
            del self._origins[next(iter(self._origins))]


class PublicWorld:
    """Pickles as `ecsgl.World`, wherever that is defined."""

    def __call__(self) -> Any:
        return pkgutil.resolve_name("ecsgl:World")()

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, ("ecsgl:World",)


def _weakly(one: Any) -> Callable[[], Any]:
    if type(one) is np.random.Generator:  # It takes no weak reference, and is small.
        return lambda: one
    with suppress(TypeError):
        return weakref.ref(one)
    return type(None)
