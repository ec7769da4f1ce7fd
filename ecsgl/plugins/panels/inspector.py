"""The inspector: the entities and their components, the clock, the time of a step, the cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ecsgl import App, Clicked, Hidden, Name, View
from ecsgl.plugins.panels.fields import Editor, chosen
from ecsgl.plugins.panels.outline import Outline
from ecsgl.plugins.panels.panel import Panel
from ecsgl.plugins.panels.tree import EntityTree
from ecsgl.toolkit import errors

_PERIOD = 0.5  # The seconds that times are the mean of. Faster, they could not be read.
_TREE_HEIGHT = 170


class Inspector:
    def __init__(self, app: App) -> None:
        self._app, self._world, self._tree = app, app.world, EntityTree(app.world)
        self.panel: Panel | None = None
        self._editor: Editor | None = None
        self._selected: int | None = None
        self._view: View | None = None  # The one that it was clicked in.
        self._reveal = False
        self._outlines: dict[View, Outline] = {}
        self._sums: tuple[Counter[str], Counter[str]] = Counter(), Counter()
        self._steps, self._seconds = 0, 0.0
        self._times: list[list[tuple[str, str]]] = [[], []]
        self._summary = ""
        app.world.on(Clicked, self._click)

    @property
    def shown(self) -> bool:
        return bool(self.panel and self.panel.shown)

    @property
    def selected(self) -> int | None:
        return self._selected if self._selected in self._world else None

    def select(self, entity: int | None) -> None:
        if entity is not None:
            self._world.components(entity)  # It refuses one that is not there.
            self._tree.reveal(entity)
        self._selected, self._reveal = entity, entity is not None
        self.outline()

    def _click(self, click: Clicked) -> None:
        if self.shown and click.button == "mouse_left":
            self._view = click.view
            self.select(hit.entity if (hit := click.hit) else None)

    def outline(self) -> None:
        """Only the views of visible windows have it, and only while there is a selection."""
        entity = self.selected if self.shown else None
        windows = self._app.windows if entity is not None else ()
        views = [view for window in windows for view in window.views]
        for view in self._outlines.keys() - views:
            outline = self._outlines.pop(view)
            if not view.closed:
                view.remove_pass(outline)
        for view in views:
            outline = self._outlines.get(view) or Outline()
            outline.choose(self._tree.family(entity or 0))
            outline.width = 1.0 if view.resolution else 2 * view.window.pixel_ratio
            if view not in self._outlines:
                view.add_pass(outline, after="hud")
                self._outlines[view] = outline

    def measure(self, seconds: float) -> None:
        """Call it between steps, when the stats are of a whole one."""
        stats = self._app.stats
        for sums, times in zip(self._sums, (stats.systems, stats.steps), strict=True):
            sums.update(times)
        self._steps, self._seconds = self._steps + 1, self._seconds + seconds
        if self._seconds >= _PERIOD or not any(self._times):
            self._times = [
                [(name, f"{1e3 * total / self._steps:.2f}") for name, total in sums.items()]
                for sums in self._sums
            ]
            clock = self._app.clock
            self._summary = f"{clock.time:,.2f} s, tick {clock.ticks:,}\n{stats.summary()}"
            self._sums, self._steps, self._seconds = (Counter(), Counter()), 0, 0.0

    def show(self, ui: Any) -> None:
        self._clock(ui)
        if ui.begin_tab_bar("tabs"):
            tabs = {"Entities": self._entities, "Time": self._time, "Cache": self._cache}
            for name, tab in tabs.items():
                if ui.begin_tab_item(name)[0]:
                    tab(ui)
                    ui.end_tab_item()
            ui.end_tab_bar()
        self.outline()

    def _clock(self, ui: Any) -> None:
        clock = self._app.clock
        if ui.button("Play###pause" if clock.paused else "Pause###pause", (60, 0)):
            clock.paused = not clock.paused
        ui.same_line()
        if ui.button("One tick"):
            clock.single_step()
        ui.same_line()
        ui.set_next_item_width(-ui.FLT_MIN)
        flags = ui.SliderFlags.LOGARITHMIC | ui.SliderFlags.ALWAYS_CLAMP
        changed, speed = ui.slider_float("##speed", clock.scale, 0.05, 20, "speed %.2f", flags)
        if changed:
            clock.scale = round(speed, 2)

    # The entities.

    def _entities(self, ui: Any) -> None:
        tree = self._tree
        tree.update()
        ui.set_next_item_width(-ui.FLT_MIN)
        hint = f"Search {tree.total:,} entities"
        changed, tree.search = ui.input_text_with_hint("##search", hint, tree.search)
        ui.set_item_tooltip("By name, type of component or number")
        if changed:
            tree.update()
        height = min(_TREE_HEIGHT, ui.get_content_region_avail()[1] / 3)
        if ui.begin_child("tree", (0, height), ui.ChildFlags.BORDERS):
            self._rows(ui)
        ui.end_child()
        if ui.begin_child("components"):
            if (entity := self.selected) is None:
                ui.text_disabled("Click an entity, here or in the scene.")
            else:
                ui.push_id(str(entity))
                self._components(ui, entity)
                ui.pop_id()
        ui.end_child()

    def _rows(self, ui: Any) -> None:
        tree, flags = self._tree, ui.TreeNodeFlags
        ui.push_style_var(ui.StyleVar.ITEM_SPACING, (4, 4))
        pitch, left = ui.get_text_line_height_with_spacing(), ui.get_cursor_pos_x()
        if self._reveal and len(places := (tree.entities == self._selected).nonzero()[0]):
            ui.set_scroll_y(max(float(places[0]) * pitch - ui.get_window_height() / 2 + pitch, 0))
        self._reveal = False
        for row in _in_sight(ui, len(tree.entities), pitch):
            entity = tree.entities.item(row)
            own = flags.OPEN_ON_ARROW | flags.SPAN_AVAIL_WIDTH | flags.NO_TREE_PUSH_ON_OPEN
            own |= flags.NONE if tree.branches[row] else flags.LEAF
            own |= flags.SELECTED if entity == self._selected else flags.NONE
            ui.set_cursor_pos_x(left - 8 + 14 * tree.depths.item(row))
            ui.set_next_item_open(entity in tree.opened)
            name = self._world.get(entity, Name, None)
            ui.tree_node(str(entity), name.text if name else str(entity), own)
            if tree.branches[row] and ui.is_item_toggled_open():
                tree.opened ^= {entity}
            elif ui.is_item_clicked():
                self._selected = entity
            ui.same_line(spacing=8)
            types = [type(one).__name__ for one in self._parts(entity) if one is not name]
            ui.text_disabled(", ".join(types))
        ui.pop_style_var()

    def _parts(self, entity: int) -> list[Any]:
        return [one for one in self._world.components(entity) if type(one).__name__ != "IsView"]

    def _components(self, ui: Any, entity: int) -> None:
        world = self._world
        editor = self._editor = self._editor or Editor(ui)
        changed, visible = ui.checkbox(f"Entity {entity}", not world.has(entity, Hidden))
        ui.set_item_tooltip("Whether it is shown")
        if changed:
            world.set_visible(entity, visible)
        if ui.collapsing_header("Explain")[0]:
            view = self._view if self._view and not self._view.closed else None
            try:
                ui.text_wrapped(self._app.explain(entity, view))
            except errors.EcsglError as error:
                ui.text_wrapped(str(error))
        for component in self._parts(entity):
            cls, fields = type(component), chosen(component, (), {})
            ui.push_id(f"{cls.__module__}.{cls.__qualname__}")
            flags = ui.TreeNodeFlags.DEFAULT_OPEN if fields else ui.TreeNodeFlags.LEAF
            if ui.collapsing_header(cls.__name__, flags=flags)[0]:
                editor.table(component, fields, partial(world.add, entity))
            ui.pop_id()

    # The other tabs.

    def _time(self, ui: Any) -> None:
        if ui.begin_child("time"):
            for title, rows in zip(("System", "Step of drawing"), self._times, strict=True):
                _table(ui, (title, "ms"), rows)
            ui.text_disabled(self._summary)
        ui.end_child()

    def _cache(self, ui: Any) -> None:
        cache, used = self._app.cache, self._app.stats.gpu_bytes
        words = f"{used / 2**20:,.1f} of {cache.budget / 2**20:,.0f} MiB, in {len(cache):,} entries"
        ui.progress_bar(used / max(cache.budget, 1), overlay=words)
        entries = sorted(cache.entries(), key=lambda entry: -entry.size)
        if ui.begin_child("cache"):
            rows = [(f"{e.part}: {e.source}", f"{e.size / 1024:,.1f}", e.users) for e in entries]
            _table(ui, ("Entry", "KiB", "Users"), rows)
        ui.end_child()


def _in_sight(ui: Any, count: int, pitch: float) -> Iterator[int]:
    """Those of some rows that are scrolled into view. Empty space stands for the rest."""
    top = ui.get_cursor_pos_y()
    first = min(max(int((ui.get_scroll_y() - top) / pitch), 0), count)
    for row in range(first, min(first + int(ui.get_window_height() / pitch) + 2, count)):
        ui.set_cursor_pos_y(top + row * pitch)
        yield row
    ui.set_cursor_pos_y(top + count * pitch)
    ui.dummy((0, 0))


def _table(ui: Any, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is of words, and the others of numbers."""
    left, width = ui.get_cursor_pos_x(), ui.get_content_region_avail()[0]

    def line(cells: Sequence[object], write: Any) -> None:
        x, y = ui.get_cursor_screen_pos()
        ui.push_clip_rect((x, y), (x + width - 58 * (len(cells) - 1), y + 40), True)
        write(str(cells[0]))
        ui.set_item_tooltip(str(cells[0]))
        ui.pop_clip_rect()
        for at, cell in enumerate(map(str, cells[1:]), 2):
            ui.same_line(left + width - 58 * (len(cells) - at) - ui.calc_text_size(cell)[0])
            write(cell)

    line(heads, ui.text_disabled)
    ui.separator()
    for row in _in_sight(ui, len(rows), ui.get_text_line_height_with_spacing()):
        line(rows[row], ui.text)
