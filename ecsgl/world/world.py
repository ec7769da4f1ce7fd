"""The World: an esper world, with a mirror in arrays that frames and bulk queries work on."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import esper
import numpy as np

from ecsgl.components.mesh.validation import check_entity, fitted
from ecsgl.components.spatial.hierarchy import Each, Hidden, Name, Parent
from ecsgl.components.spatial.transform import Transform
from ecsgl.components.spatial.upright import UPS, as_up, up_of
from ecsgl.core import checks, collector, lazy
from ecsgl.core.errors import BadTypeError, BadValueError, NotFoundError, StateError, brief, suggest
from ecsgl.core.files import PathLike, reading
from ecsgl.core.interrupts import tearing
from ecsgl.ecs.columns import Many
from ecsgl.maths.linalg import Floats
from ecsgl.maths.poses import without_shear
from ecsgl.maths.rows import NO_ROWS, Rows
from ecsgl.maths.vectors import Vec3
from ecsgl.world import rules
from ecsgl.world.animation.player import Player
from ecsgl.world.bridge import esper_bridge, registry
from ecsgl.world.bridge.esper_bridge import addressed
from ecsgl.world.bridge.mirror import Mirror
from ecsgl.world.events import Handler
from ecsgl.world.query import Matches, Query, is_listed
from ecsgl.world.saving.states import Restore, Save, States
from ecsgl.world.store import Store
from ecsgl.world.transforms.propagation import GlobalTransforms
from ecsgl.world.views import REQUIRED, IsView

if TYPE_CHECKING:
    from builtins import classmethod as _class_only

    from ecsgl.world.saving.saver import Saver
    from ecsgl.world.saving.snapshot import Snapshot
else:

    class _class_only(classmethod):
        """`world.load` reads as the pair of `world.save`, and would seem to do nothing."""

        def __get__(self, world, cls=None):
            return super().__get__(world, cls) if world is None else self.refuse

        def refuse(self, *_, **__):
            raise BadTypeError("World.load makes a new world. To load into this one, call restore.")


T = TypeVar("T")
MAX_BATCH = 16_000_000
_REQUIRED: Any = object()


class World:
    """Entities and their components. It holds no GL, and can be saved or pickled.

    `World()` makes a new esper world; `World(name)` wraps one that exists. Each call addresses this
    world, and leaves esper's current one as it was. `name` is that of its esper world. Once it is
    `closed`, it cannot be used.
    """

    name: str
    closed: bool
    store: Store
    _player: Player
    _probe: esper_bridge.Probe
    _matches: dict[tuple[type, ...], Matches]
    _transforms: GlobalTransforms | None
    _mirror: Mirror
    _states: States
    _saver: Saver | None
    __slots__ = (
        "__weakref__",
        "_matches",
        "_mirror",
        "_player",
        "_probe",
        "_saver",
        "_states",
        "_transforms",
        "closed",
        "name",
        "store",
    )

    def __new__(cls, name: str | None = None, *, up: Any = None) -> Self:
        registry.tidy()
        up = checks.optional(as_up)("up", up)
        world: Any = None if name is None else registry.find(name)
        if world is None:
            world = cls._open(name)
        world.up = up or world.up
        return world  # type: ignore[no-any-return]

    @classmethod
    def _open(cls, name: str | None) -> Self:
        world = super().__new__(cls)
        world.name = registry.enter(world, name)
        UPS.pop(world.name, None)
        world.closed, world.store, world._states = False, Store(world.name), States()
        world._player, world._transforms, world._saver = Player(world.store), None, None
        world._mirror = Mirror(world.store, world._player.restart)
        world._probe, world._matches = world._mirror.probe, {}
        world.sync()
        return world

    @classmethod
    def from_pickle(cls, path: PathLike) -> World:
        """Open a world that this version or 0.1.0 pickled. A pickle runs code: trust its source."""
        from ecsgl.world.saving import migration

        with reading(path, "a pickled World") as found, found.open("rb") as file:
            return checks.instance(World)("What it holds", migration.load(file))

    @_class_only
    def load(cls, path: PathLike, *, migrate: Mapping[str, Any] | None = None) -> World:
        """A new world from a saved file. It runs no code from it. `migrate` is as in `restore`."""
        world = World()
        world.restore(path, migrate=migrate)
        return world

    @addressed
    def save(self, path: PathLike) -> None:
        """Write all but the `Unsaved` entities to one file, whole or not at all."""
        self._saving().save(path)

    @addressed
    def snapshot(self) -> Snapshot:
        """What `save` would write, kept in memory. It shares assets' arrays until they change."""
        return self._saving().snapshot()

    @addressed
    def restore(
        self, source: Snapshot | PathLike, *, migrate: Mapping[str, Any] | None = None
    ) -> dict[int, int]:
        """Go back to a snapshot or a saved file, in place. If that is refused, nothing changes.

        `migrate` says what has become of your classes: "Old" maps to a class, and "Class.field" to
        a new name or to a function of the old value. None leaves either out.

        It returns the new numbers, by the old, of any views or `Unsaved` entities that had to move.
        """
        return self._saving().restore(source, migrate)

    def export(self, path: PathLike) -> None:
        """Write what can be drawn as a binary glTF file. One warning lists what is lost."""
        lazy.load("formats.export.scene:export")(self, path)

    @property
    def _renumbered(self) -> dict[int, int]:
        """What the latest `restore` returns, for those that hear of it before then."""
        return self._saver.moves if self._saver else {}

    def _saving(self) -> Saver:
        from ecsgl.world.saving.saver import Saver

        self.sync()
        self._saver = self._saver or Saver(self._mirror, self._player, self._states)
        return self._saver

    def add_state(self, name: str, save: Save, restore: Restore) -> None:
        """Have the plain data that `save()` returns kept in each save and snapshot, under a name.

        `restore(data)` is called after each restore, with None if that has no such data; and at
        once, if the world was loaded with some.
        """
        checks.function_name("save function", save)
        checks.function_name("restore function", restore, "data")
        self._states.add(checks.text("The name of a state", name), save, restore)

    @property
    def up(self) -> Vec3:
        """(0, 1, 0) or (0, 0, 1). It takes "y" or "z", and is fixed while an app draws it."""
        return up_of(self.name)

    @up.setter
    def up(self, value: Any) -> None:
        if (up := as_up("world.up", value)) is not self.up:
            if not all(view.vacant for view in self._mirror.views):
                raise StateError(
                    f"An app draws this world with {self.up} up, so that cannot change. "
                    'Choose it at the start, as in App(up="z").'
                )
            UPS[self.name] = up

    def spawn(self, *components: Any) -> int:
        """Make an entity. A column component that is passed becomes the live handle on its row."""
        if self.closed or esper.current_world != self.name:
            return esper_bridge.within(self, self.spawn, *components)
        if self.store.torn:
            self._mirror.catch_up()
        types, stale = tuple(map(type, components)), self._probe.tripped()
        if stale:
            self._mirror.free_handles(components)
        rules.check(types, components, self.store)
        if fitted(types):
            check_entity(dict(zip(types, components, strict=True)))
        before = len(esper_bridge.entities())
        try:
            entity = esper.create_entity(*components)
            if stale and self._probe.renumbered():
                self._mirror.catch_up()
            else:
                self.store.insert(entity, types, components)
                self._probe.arm()
        except BaseException:
            self._mirror.undo(before, {}, components)
            raise
        return entity

    @addressed
    def spawn_batch(self, count: int, *components: Any) -> Rows:
        """Make many entities. `T.many(field=array)` gives each its own row of a column.

        A plain column component is copied to each, and any other component is shared.
        """
        count = checks.whole(0, MAX_BATCH)("The count of spawn_batch", count)
        sources = rules.batch_sources(count, components, self.store)
        if not count:
            return NO_ROWS.copy()
        self._mirror.catch_up()
        before = len(esper_bridge.entities())
        try:
            with collector.paused():
                slots = self.store.allocate(count)
                columns = {cls: self._column(source, slots) for cls, source in sources.items()}
                rows = zip(*columns.values(), strict=True) if columns else [()] * count
                entities = list(itertools.starmap(esper.create_entity, rows))
                self.store.insert_many(entities, slots, columns)
            self._probe.arm()
        except BaseException:
            self._mirror.undo(before, {})
            raise
        return np.array(entities, np.intp)

    def _column(self, source: Any, slots: list[int]) -> Sequence[Any]:
        if isinstance(source, Many):
            return self.store.table(source.type).attach_many(slots, source)
        return source.components if isinstance(source, Each) else [source] * len(slots)

    def despawn(self, entities: int | Iterable[int]) -> None:
        """Delete entities and their descendants. Those that are gone already are passed over.

        A view is never deleted: one that rode on such an entity loses its `Parent`.
        """
        if self.closed or esper.current_world != self.name:
            esper_bridge.within(self, self.despawn, entities)
            return
        doomed = rules.entity_list(entities)
        esper_bridge.clear_dead()
        store, database, parents = self.store, esper_bridge.entities(), self.store.links["parent"]
        stale = self._probe.tripped()
        if store.torn or (stale and (len(parents) or esper.get_component(Parent))):
            self._mirror.catch_up()  # Only the search for children needs all of it to be right.
        families, before, had = len(parents) > 0, len(database), {}
        try:
            for entity in doomed:  # The list grows as children are found.
                held = database.get(entity)
                if held is None or IsView in held:
                    continue
                if stale and not store.matches(entity, held):
                    self._mirror.refresh(entity, held)
                had[entity] = held
                esper.delete_entity(entity, immediate=True)
                store.remove(entity)
                if families and (number := parents.number(Parent(entity))):
                    doomed += np.sort(store.entity_at[parents.users_of([number])]).tolist()
            for view in self._mirror.views if families else ():
                held = database[view.entity]
                if Parent in held and held[Parent].entity not in database:
                    had[view.entity] = dict(held)
                    esper.remove_component(view.entity, Parent)
                    store.update(view.entity, held)
            self._probe.arm()
        except BaseException:
            self._mirror.undo(before, had)
            raise

    @addressed
    def add(self, entity: int, *components: Any) -> None:
        """Give an entity components, in place of those of the same types that it has."""
        entity, held = rules.living(entity)
        new = {k: c for k, c in rules.by_type(components).items() if held.get(k) is not c}
        if not new:
            return
        self._mirror.free_handles(new.values())
        rules.check(tuple(new), tuple(new.values()), self.store, entity)
        check_entity(held | new)
        self._mirror.change(entity, held, new)

    @addressed
    def remove(self, entity: int, component_type: type[T]) -> T:
        """Take a component from an entity, and return it. A column one keeps its values."""
        entity, held = rules.living(entity)
        if self._probe.tripped() and self._mirror.needs_scan(entity, held):
            self._mirror.catch_up()  # Later, it would end the handle along with its old entity.
        component = self.get(entity, component_type)
        if IsView in held and component_type in (IsView, *REQUIRED):
            raise StateError(
                f"Entity {entity} is a view, and needs its {component_type.__name__}. "
                "world.add replaces it."
            )
        self._mirror.change(entity, held, {}, component_type)
        return component

    @addressed
    def get(self, entity: int, component_type: type[T], default: Any = _REQUIRED) -> T:
        """An entity's component. If it has none, `default` if that is given, or else an error."""
        entity, held = rules.living(entity)
        component: T = held.get(rules.a_type(component_type), default)
        if component is _REQUIRED:
            raise NotFoundError(
                f"Entity {entity} has no {component_type.__name__}; it has "
                f"{', '.join(cls.__name__ for cls in held) or 'nothing'}. Ask world.has first."
            )
        return component

    @addressed
    def components(self, entity: int) -> tuple[Any, ...]:
        """All that an entity has."""
        return tuple(rules.living(entity)[1].values())

    @addressed
    def types(self) -> tuple[type, ...]:
        """The types of component that any entity has."""
        return tuple(cls for cls, entities in esper_bridge.by_type().items() if entities)

    @addressed
    def has(self, entity: int, *types: type) -> bool:
        """Whether an entity is alive and has all of these types."""
        wanted = map(rules.a_type, types)
        return entity in self and all(cls in esper_bridge.entities()[entity] for cls in wanted)

    @addressed
    def __contains__(self, entity: object) -> bool:
        return isinstance(entity, int | np.integer) and esper.entity_exists(int(entity))

    def __iter__(self) -> Iterator[int]:
        """The entities, without the views."""
        return (entity for entity, _ in self.query())

    def find(self, name: str, under: int | None = None) -> int:
        """The first entity with a `Name`: of all, or of one entity and its descendants."""
        self.sync()
        store, names, parents = self.store, self.store.links["name"], self.store.links["parent"]
        slots = names.users_of([names.number(Name(name))])
        for entity in np.sort(store.entity_at[slots]).tolist():
            ancestor = entity
            while ancestor != under and (parent := parents.at(store.slot_of[ancestor])):
                ancestor = parent.entity
            if under in (None, ancestor):
                return int(entity)
        where = "" if under is None else f" under entity {brief(under)}"
        others = {one.text for one in names.components if one} - {name}
        raise NotFoundError(f"No entity{where} is named {name!r}.{suggest(name, others)}")

    @addressed
    def matrix(self, entity: int | Iterable[int]) -> Floats:
        """The 4x4 from an entity's space to the world, through its parents; or those of several."""
        return self.transforms().matrix(entity)

    @addressed
    def children(self, entity: int) -> list[int]:
        """The entities whose `Parent` it is, ascending, without views and widgets' parts."""
        self.sync()
        parents, database = self.store.links["parent"], esper_bridge.entities()
        slots = parents.users_of([parents.number(Parent(rules.living(entity)[0]))])
        found = np.sort(self.store.entity_at[slots]).tolist()
        return [child for child in found if is_listed(database[child])]

    @addressed
    def reparent(self, entity: int, parent: int | None) -> None:
        """Give an entity another parent, or none, and keep its pose in the world.

        Under a parent that is scaled unevenly, that may take a shear, which is left out.
        """
        entity, held = rules.living(entity)
        local, new = self.matrix(entity), () if parent is None else (Parent(parent),)
        if (held[Parent].entity if Parent in held else None) == parent:
            return
        if parent is not None:
            if not abs(np.linalg.det(space := self.matrix(parent))) > 0:
                raise BadValueError(
                    f"Entity {parent} is scaled to nothing, so no child of it can keep its pose. "
                    "world.add(entity, Parent(parent)) keeps the Transform instead."
                )
            local = np.linalg.solve(space, local)
        pose = Transform(matrix=without_shear(checks.all_finite("The pose", local)))
        if new:
            self.add(entity, *new)
        else:
            self.remove(entity, Parent)
        if own := self.get(entity, Transform, None):
            own.position, own.rotation, own.scale = pose.position, pose.rotation, pose.scale
        else:
            self.add(entity, pose)

    @addressed
    def set_visible(self, entities: int | Iterable[int], visible: bool) -> None:
        """Show or hide entities, by taking away or adding `Hidden` where that is needed."""
        visible = checks.flag("visible", visible)
        for entity, held in list(map(rules.living, rules.entity_list(entities))):
            if visible and Hidden in held:
                self.remove(entity, Hidden)
            elif not (visible or Hidden in held):
                self.add(entity, Hidden())

    @addressed
    def is_visible(self, entity: int) -> bool:
        """Whether neither an entity nor any of its ancestors is `Hidden`."""
        return not any(Hidden in held for held in rules.lineage(rules.living(entity)[0]))

    def transforms(self) -> GlobalTransforms:
        """All world matrices, brought up to date. None is kept until the first call."""
        self.sync()
        self._transforms = self._transforms or GlobalTransforms(self.store)
        self._transforms.update()
        return self._transforms

    def query(self, *types: type) -> Query:
        """The entities with all of these exact types. Views count only if `Camera` is named."""
        types = tuple(map(rules.a_type, types))
        if types not in self._matches:
            self._matches[types] = Matches(self.store, types)
        return Query(self._matches[types], self.sync, self.get)

    def on(self, event_type: type, handler: Handler | None = None) -> Any:
        """Call `handler(event)` for each event of a type. Without a handler, it is a decorator."""
        if not isinstance(event_type, type):
            raise BadTypeError(f"world.on takes an event's class, not {brief(event_type)}.")
        if handler is None:
            return lambda function: self.on(event_type, function)
        if not callable(handler):
            raise BadTypeError(f"An event handler must be a function, not {brief(handler)}.")
        checks.function_name("event handler", handler, "event")
        handlers = self.store.events.handlers.setdefault(event_type, [])
        if handler not in handlers:
            handlers.append(handler)
        return handler

    def off(self, event_type: type, handler: Handler) -> None:
        """Stop calling a handler."""
        handlers = self.store.events.handlers.get(event_type, [])
        if handler not in handlers:
            raise BadValueError(f"{brief(handler)} does not handle {brief(event_type)}.")
        handlers.remove(handler)

    def emit(self, event: object) -> None:
        """Post an event of your own, to be delivered before the next frame is drawn."""
        self.store.events.post(event)

    def sync(self) -> None:
        """Catch up with plain esper calls and animators. Queries and frames do this themselves."""
        if self.closed or esper.current_world != self.name:
            esper_bridge.within(self, self.sync)
            return
        esper_bridge.clear_dead()
        if self.store.torn or self._probe.tripped():
            self._mirror.catch_up()
        if playback := self._player.playback:
            playback.catch_up()
            if playback.visibility:
                self._show(playback.visibility)

    def _show(self, visibility: dict[int, bool]) -> None:
        for entity, shown in visibility.copy().items():
            if entity in self:
                self.set_visible(entity, bool(shown))
        visibility.clear()

    @property
    def animating(self) -> bool:
        """Whether any `Animator` is still playing or fading."""
        self.sync()
        return (playback := self._player.playback) is not None and playback.running

    def animate(self, dt: float) -> None:
        """Advance every `Animator` by some seconds. `app.step` does this itself."""
        dt = checks.not_negative("dt", dt)
        self.sync()
        if playback := self._player.playback:
            playback.advance(dt)
            self._show(playback.visibility)

    @addressed
    @tearing
    def attach_view(self, view: IsView | None = None) -> IsView:
        view, views = view or IsView(), self._mirror.views
        self._probe.tripped()
        if (saved := next((one for one in views if one.vacant and one.is_whole()), None)) is None:
            views.append(view)
        else:
            view.entity, view.states, views[views.index(saved)] = saved.entity, saved.states, view
            view.loaded = True
            esper.add_component(view.entity, view)
        view.restore()
        self._mirror.refresh(view.entity, esper_bridge.entities()[view.entity])
        return view

    @addressed
    def view_components(self, view: IsView) -> dict[type, Any]:
        """Those of a view's entity, which is made again if plain esper calls have deleted it."""
        if not view.is_whole():
            self.sync()
        return esper_bridge.entities()[view.entity]

    @addressed
    def detach_view(self, view: IsView) -> None:
        try:
            self.sync()
        finally:  # A cycle that this reports has been mended.
            self._mirror.views = [other for other in self._mirror.views if other is not view]
            if IsView in (held := esper_bridge.entities().get(view.entity, {})):
                self._mirror.change(view.entity, held, {}, IsView)
            self.despawn(view.entity)

    def close(self, instead: str = "default") -> None:
        """Delete the esper world. If it is the current one, `instead` becomes that."""
        if self.closed:  # The name may be another world's by now.
            return
        self.closed = True
        registry.forget(self.name)
        UPS.pop(self.name, None)
        esper_bridge.delete(self.name, instead)

    def tear(self) -> None:
        self._mirror.tear()

    @addressed
    def __reduce__(self) -> tuple[Any, ...]:
        from ecsgl.world.saving.saver import PublicWorld

        return PublicWorld(), (), self._saving().pickled()

    def __deepcopy__(self, memo: dict[int, Any]) -> World:
        twin = memo[id(self)] = World()
        twin.__setstate__(copy.deepcopy(self._contents(), memo))
        return twin

    @addressed
    def _contents(self) -> tuple[Any, ...]:
        """The components and states themselves, but no views or clock, for a copy to refer into."""
        self.sync()
        self.store.flush()
        database = esper_bridge.entities()
        views = {view.entity for view in self._mirror.views}
        kept = {
            entity: {k: c for k, c in held.items() if not (k is Parent and c.entity in views)}
            for entity, held in database.items()
            if entity not in views
        }
        number = esper_bridge.next_number()
        self._probe.reset()  # Reading esper's counter replaces it, as `clear_database` does.
        states = {k: data for k, data in self._states.save().items() if k != "ecsgl.clock"}
        return kept, number, tuple(self.up), states

    @addressed
    def __setstate__(self, state: dict[str, Any] | tuple[Any, ...]) -> None:
        if isinstance(state, dict):
            self._saving().unpickle(state)
            return
        entities, next_number, *rest = state
        self.up, states = rest or ("y", {})
        self._states.restore(states)
        for entity, held in entities.items():
            esper_bridge.number_from(entity)
            esper.create_entity()
            for cls, component in held.items():
                esper.add_component(entity, component, cls)
        esper_bridge.number_from(next_number)
        self.sync()

    def __repr__(self) -> str:
        return f"<World {self.name!r}>"
