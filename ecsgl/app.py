"""The App: a world, its windows, and the loop."""

from __future__ import annotations

import itertools
import math
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack, overload

import esper

from ecsgl.backends.connect import connect
from ecsgl.components.spatial.upright import as_up
from ecsgl.core import checks, lazy
from ecsgl.core.errors import BadValueError, StateError
from ecsgl.core.extras import require
from ecsgl.core.files import PathLike
from ecsgl.core.stats import Stats
from ecsgl.core.typo_hints import called_as
from ecsgl.gpu.device import Device
from ecsgl.imaging.colors import Color, as_color
from ecsgl.maths.linalg import Floats
from ecsgl.maths.vectors import Vec3
from ecsgl.render.passes.order import in_order, placed
from ecsgl.render.passes.render_pass import Pass
from ecsgl.render.resources import Resources
from ecsgl.systems.frame import Frame
from ecsgl.windows.display import Display
from ecsgl.windows.inputs.input import Input
from ecsgl.windows.stats_overlay import StatsOverlay
from ecsgl.windows.window import View, Window, as_size
from ecsgl.world.bridge import esper_bridge
from ecsgl.world.clock import Clock
from ecsgl.world.schedule import STAGES, BuiltIn, Condition, Schedule, Scheduled, Startup, System
from ecsgl.world.transforms.interpolation import DrawnTransforms
from ecsgl.world.world import World

if TYPE_CHECKING:
    from ecsgl.windows.cache import Cache
    from ecsgl.windows.recording import Recording
    from ecsgl.windows.sensors import Sensors
    from ecsgl.world.scripting.script import Script
    from ecsgl.world.scripting.timers import Timer

S = TypeVar("S", bound=System)
F = TypeVar("F", bound=Startup)
P = TypeVar("P", bound="Callable[[App], object]")
Call = Callable[[], object]

SIZE = (960, 600)
BACKGROUND = Color(24 / 255, 27 / 255, 34 / 255, 1)
LONGEST_WAIT = 0.25  # With nothing to do, `run` looks again after this many seconds.
PLUGINS = (  # Systems of equal order run in this one, and before the user's.
    BuiltIn("systems.animation:plugin", ("Animator", "Flipbook")),
    BuiltIn("systems.motion:plugin", ("Velocity", "Lifetime", "FaceVelocity")),
    BuiltIn("plugins.physics.physics:plugin", ("RigidBody", "Collider", "Character", "Joint")),
    BuiltIn("systems.particles:plugin", ("Emitter", "Particles")),
    BuiltIn("systems.cameras:plugin", ("Fly", "Orbit", "Follow", "PanZoom")),
    BuiltIn("plugins.audio.audio:audio_of", ("Speaker",)),
    BuiltIn("plugins.widgets.plugin:plugin", ("Widget",)),
)
_STAGE_BY_FLAGS = (("update", "late"), ("fixed", "fixed_late"))  # By `fixed`, then by `late`.


class _SystemOptions(TypedDict, total=False):
    fixed: bool
    late: bool
    stage: str | None
    order: float
    when: Condition | None
    keep_awake: bool | Callable[..., object]
    name: str | None


class App:
    """Draws a world in windows, or headless. Use it as a context manager, or call `close`.

    Without `world`, it makes a new esper world and leaves it current. `headless=None` opens a
    window if there is a display. `samples=1` turns antialiasing off; None leaves that to the
    device: 4 on a GPU, and 1 on a software rasteriser, where it would treble a frame's cost.
    `device` chooses a GPU by its index, and is headless; so is an app in a notebook.
    `up="z"` makes +Z the world's `up`, for cameras, the sky and gravity.
    """

    __slots__ = (
        "__weakref__",
        "_before",
        "_busy",
        "_cache",
        "_closed",
        "_closing",
        "_display",
        "_no_display",
        "_overlay",
        "_panels",
        "_plugins",
        "_schedule",
        "_script",
        "_soundtracks",
        "_transforms",
        "_world",
    )

    @called_as('App(size=(800, 600), title="Mine"), with each setting by name')
    def __init__(
        self,
        world: World | None = None,
        *,
        size: tuple[int, int] = SIZE,
        headless: bool | None = None,
        samples: int | None = None,
        background: Any = BACKGROUND,
        gpu_budget: int = 512 * 2**20,
        title: str = "ecsgl",
        fixed_rate: float = 60,
        pixel_ratio: float = 1,
        device: int | None = None,
        up: Any = None,
    ) -> None:
        checks.optional(checks.instance(World))("The world of an App", world)
        size, background = as_size(size), as_color("background", background)
        samples = checks.optional(checks.whole(1, 64))("samples", samples)
        budget = checks.count("gpu_budget", gpu_budget)
        clock = Clock(checks.positive("fixed_rate", fixed_rate))
        up = checks.optional(as_up)("up", up)
        if world is not None:
            world.sync()
            world.up = up or world.up

        headless = checks.optional(checks.flag)("headless", headless)
        device = checks.optional(checks.count)("device", device)
        resources, windowed = self._connect(headless, device, budget)
        gpu = resources.device
        samples = gpu.nearest_samples(samples or (1 if gpu.software else 4))
        self._before = None if world is not None else esper.current_world
        self._world = World(up=up) if world is None else world
        self._closed = self._busy = False
        self._no_display = headless is None and not windowed
        self._transforms = DrawnTransforms(self._world)
        checked = os.environ.get("ECSGL_CHECK") == "1"
        make_frame = lazy.load("systems.checking:CheckedFrame") if checked else Frame
        frame = make_frame(self._world, self._transforms, resources)
        self._display = Display(frame, windowed=windowed, samples=samples, background=background)
        self._cache: Cache | None = None
        self._overlay = StatsOverlay()
        self._panels: Any = None
        self._schedule = Schedule(self._world, clock, gpu.stats, self.input, self._transforms)
        self._display.drawing.lay_out = self._schedule.lay_out
        self._plugins: list[object] = []
        self._script: Script | None = None
        self._soundtracks: list[Callable[[Recording, int], Any]] = []
        self._closing = ExitStack()
        self._closing.callback(self._display.close)
        self._schedule.expect(PLUGINS, self)
        try:
            self._world.add_state("ecsgl.clock", self._state, self._resume)
            self.add_window(size=size, title=title, pixel_ratio=pixel_ratio)
        except BaseException:
            self.close()
            raise
        if world is None:
            esper.switch_world(self._world.name)

    @property
    def world(self) -> World:
        """What it draws."""
        return self._world

    @property
    def up(self) -> Vec3:
        """Its world's: (0, 1, 0) or (0, 0, 1)."""
        return self._world.up

    @property
    def windows(self) -> tuple[Window, ...]:
        """Those that are open and visible."""
        return tuple(self._display.visible)

    @property
    def window(self) -> Window:
        """The first window that is still open."""
        self._check_open()
        if not self.windows:
            raise StateError("All of this app's windows are closed. Call app.add_window().")
        return self.windows[0]

    @property
    def view(self) -> View:
        """The first view of the first window."""
        return self.window.view

    @property
    def views(self) -> tuple[View, ...]:
        """Those of all windows and sensors, visible or not."""
        return tuple(view for window in self._display.windows for view in window.views)

    @property
    def transforms(self) -> DrawnTransforms:
        """The world matrices as they are drawn."""
        return self._transforms

    @property
    def input(self) -> Input:
        """The keys, the mouse and gamepads, as this step or tick sees them."""
        return self._display.input

    @property
    def cache(self) -> Cache:
        """The GPU memory: its budget, and what it holds."""
        from ecsgl.windows.cache import Cache

        self._cache = Cache(self._display) if self._cache is None else self._cache
        return self._cache

    @property
    def physics(self) -> Any:
        """Its world's `Physics`: gravity, queries of colliders, and their debug lines."""
        return lazy.load("plugins.physics.physics:physics_of")(self._world)

    @property
    def audio(self) -> Any:
        """Its `Audio`, which plays sounds."""
        self._check_open()
        return lazy.load("plugins.audio.audio:audio_of")(self)

    @property
    def stats(self) -> Stats:
        """The work done since the latest step began."""
        return self._display.frame.device.stats

    @property
    def show_stats(self) -> bool:
        """Whether `stats` are shown over each window's picture. `stats_key` switches this."""
        return self._overlay.shown

    @show_stats.setter
    def show_stats(self, value: bool) -> None:
        self._overlay.shown = checks.flag("app.show_stats", value)

    @property
    def stats_key(self) -> str | None:
        """The key that switches `show_stats`: "f3", unless you assign another, or None."""
        return self._overlay.key

    @stats_key.setter
    def stats_key(self, key: str | None) -> None:
        if key is not None:
            self.input.held(key)  # It refuses what is no key.
        self._overlay.key = key

    @property
    def inspector(self) -> bool:
        """Whether the inspector is shown: entities, their components, the clock and the cache."""
        return bool(self._panels and self._panels.inspecting)

    @inspector.setter
    def inspector(self, value: bool) -> None:
        if checks.flag("app.inspector", value) != self.inspector:
            self._gui().inspecting = bool(value)

    @property
    def inspected(self) -> int | None:
        """The entity that is selected in the inspector, if any."""
        return self._panels.inspector.selected if self._panels else None

    @inspected.setter
    def inspected(self, entity: int | None) -> None:
        entity = checks.optional(checks.entity)("app.inspected", entity)
        self._gui().inspector.select(entity)

    @property
    def headless(self) -> bool:
        """Whether its windows are off the screen."""
        return not self._display.windowed

    @property
    def clock(self) -> Clock:
        """Pauses, scales and counts the world's time."""
        return self._schedule.clock

    @property
    def time(self) -> float:
        """The seconds that have passed in the world."""
        return self.clock.time

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    @called_as("app.add_window(size=(800, 600))")
    def add_window(
        self,
        size: tuple[int, int] | None = None,
        *,
        title: str = "ecsgl",
        pixel_ratio: float = 1,
        visible: bool = True,
    ) -> Window:
        """Another window on the same world. On a desktop, the screen decides `pixel_ratio`.

        Unless it is `visible`, it is drawn only to be read, or for a texture that shows it.
        """
        self._check_open()
        if size is None:
            size = self.window.size if self.windows else SIZE
        visible = checks.flag("visible", visible)
        return self._display.add_window(size, title, pixel_ratio, visible=visible)

    @called_as("app.add_sensors(count, size=(128, 128))")
    def add_sensors(self, count: int, size: tuple[int, int] = (128, 128)) -> Sensors:
        """Cameras that are drawn together, and read as stacked arrays."""
        from ecsgl.windows.sensors import Sensors

        self._check_open()
        return Sensors(self._display, count, size)

    def add_plugin(self, plugin: P, /) -> P:
        """Call `plugin(app)`, unless this app has done so already. It can be a decorator."""
        self._check_open()
        checks.function_name("plugin", plugin, "app")
        if plugin not in self._plugins:
            try:
                self._plugins.append(plugin)  # First, since two plugins may add each other.
                plugin(self)
            except BaseException:
                self._plugins = [other for other in self._plugins if other is not plugin]
                raise
        return plugin

    @overload
    def system(self, function: S, /, **options: Unpack[_SystemOptions]) -> S: ...
    @overload
    def system(self, /, **options: Unpack[_SystemOptions]) -> Callable[[S], S]: ...
    def system(
        self,
        function: Any = None,
        /,
        *,
        fixed: bool = False,
        late: bool = False,
        stage: str | None = None,
        order: float = 0,
        when: Condition | None = None,
        keep_awake: bool | Callable[..., object] = True,
        name: str | None = None,
    ) -> Any:
        """Have `function(world, dt)` called each step, or at `fixed_rate` if `fixed`.

        A `late` one runs after the step's ticks; or if `fixed`, after its tick's built-in systems.
        Instead of those two, `stage` names any stage. A stage runs its systems by ascending
        `order`, and then as they were added.

        `when` is a component type that some entity must have, or a function of the world, or of
        nothing, that must return true. With `keep_awake=False`, `run` may idle in spite of this
        system; with such a function, while that is false. `name` is its key in `stats.systems`.
        """
        fixed, late = checks.flag("fixed", fixed), checks.flag("late", late)
        if stage is not None and (fixed or late):
            raise BadValueError(f"A system in stage {stage!r} cannot also be fixed or late.")
        stage = _STAGE_BY_FLAGS[fixed][late] if stage is None else stage
        stage, order = checks.choice(*STAGES)("stage", stage), checks.finite("order", order)
        awake = keep_awake if callable(keep_awake) else checks.flag("keep_awake", keep_awake)
        name = checks.optional(checks.text)("name", name)

        def add(system: S) -> S:
            own = checks.function_name("system", system, "world", "dt")
            entry = Scheduled(system, system, name or self._schedule.unused_name(own), order, awake)
            self._schedule.add(stage, entry, when)
            return system

        return add if function is None else add(function)

    def startup(self, function: F, /) -> F:
        """Have `function(world)` called once, as the next step begins."""
        name = self._schedule.unused_name(checks.function_name("system", function, "world"))
        self._schedule.add("startup", Scheduled(function, lambda world, dt: function(world), name))
        return function

    def remove_system(self, function: System | Startup, /) -> None:
        """Stop calling a system, at once and in every stage that it has joined."""
        self._schedule.remove(function)

    @called_as('@app.panel("Title")')
    def panel(
        self, title: str, *, position: Any = None, size: Any = None, window: Window | None = None
    ) -> Any:
        """A new `Panel`, in place of any with that title. It decorates a function of `ui`, which
        has the calls of Dear ImGui, and those of ImPlot as `ui.plot`.

        Without a `position` it lies at the left, and without a `size` it is as tall as it needs.
        """
        return self._gui().add(title, position, size, window)

    def tune(self, target: Any, /, *names: str, **ranges: Any) -> Any:
        """A new `Panel` that edits the fields of an object: those in `names`, or else all.

        A keyword gives a field's range as (low, high), or its choices as a list.
        """
        return self._gui().tune(target, names, ranges)

    def after(
        self, seconds: float, function: Call, *, target: Any = None, real: bool = False
    ) -> Timer:
        """Call `function()` once, after some of the world's seconds, or `real` ones.

        It ends with its `target`: an entity, or a component that one carries.
        """
        return self._scripting().call(seconds, function, target, real, again=False)

    def every(
        self, seconds: float, function: Call, *, target: Any = None, real: bool = False
    ) -> Timer:
        """As `after`, again and again."""
        return self._scripting().call(seconds, function, target, real, again=True)

    def tween(
        self,
        target: Any,
        seconds: float,
        ease: str | Callable[[float], float] = "linear",
        *,
        then: Call | None = None,
        loop: bool | str = False,
        real: bool = False,
        **fields: Any,
    ) -> Timer:
        """Move fields of a component, an asset or any object to these values, and call `then()`.

        It takes those fields from any other tween, and ends with the entity that carries `target`.
        With `loop`, it starts again, or with "yoyo" goes back first; `then` follows each round.
        """
        return self._scripting().tween(target, seconds, ease, then, loop, real, fields)

    def drawn_matrix(self, entity: int | Iterable[int]) -> Floats:
        """As `world.matrix`, but where the entity is drawn, which may be between two ticks."""
        self._transforms.update()
        with esper_bridge.current(self._world.name):
            return self._transforms.matrix(entity)

    def add_pass(self, it: Pass, /, *, before: str | None = None, after: str | None = None) -> None:
        """As `view.add_pass`, for every view that the app has or comes to have."""
        drawing = self._display.drawing
        passes = (*drawing.passes, placed(it, before, after))
        in_order((), passes)
        drawing.passes = passes
        for view in self.views:
            view.order_passes()

    def step(self, dt: float = 1 / 60, render: bool = True) -> None:
        """Take input, run the systems and esper's processors, deliver events, and draw."""
        self._step(checks.not_negative("dt", dt), checks.flag("render", render))

    def run(self, frames: int | None = None) -> None:
        """Step until the windows or the app are closed, or for a number of frames.

        In windows, `dt` is real time. Headless, it is 1/60, and frames follow without a pause.
        """
        self._check_open()
        display, frames = self._display, checks.optional(checks.count)("frames", frames)
        endless = frames is None and self.headless
        if endless and not self._schedule.has_work() and self._next_timer() == math.inf:
            warnings.warn(
                "This app is headless and has no systems, so run() would never end. "
                "Use app.window.save(path) for a picture.",
                stacklevel=2,
            )
            frames = 1
        elif frames is None and self._no_display:
            print(
                "ecsgl: there is no display, so this runs headless. Ctrl-C ends it.",
                file=sys.stderr,
            )
        dt, then = 1 / 60, time.perf_counter()
        for _ in itertools.count() if frames is None else range(frames):
            if not display.visible:
                break
            shown = self._step(display.filmed_step or dt, render=True)
            if display.windowed and display.visible:
                spent, timer = time.perf_counter() - then, self._next_timer()
                pace = display.pace(shown=shown)
                idle = frames is None and timer > pace and not (shown or self._expects_change())
                wait = max(0, min(LONGEST_WAIT, timer - spent) if idle else pace - spent)
                display.wait(wait, wake=idle)
                now = time.perf_counter()
                dt, then = min(now - then, self.clock.catch_up + wait * idle), now

    def explain(self, entity: int, view: View | None = None) -> str:
        """Why an entity cannot be seen in a view, or else that it can. It draws what is stale."""
        from ecsgl.debug.explain import explain

        view = self.view if view is None else checks.instance(View)("The view", view)
        return explain(self._display.frame, view, checks.whole()("An entity", entity))

    def record(
        self,
        path: PathLike,
        *,
        fps: float | None = None,
        frames: int | None = None,
        window: Window | None = None,
    ) -> Recording:
        """Write each step that draws to an .mp4 or .gif file, until closed, or for some `frames`.

        Meanwhile `run` steps by 1 / `fps`. That is `fixed_rate` unless given; 50 at most for a GIF.
        """
        from ecsgl.windows.recording import Recording

        if checks.optional(checks.instance(Window))("window", window) is None:
            window = self.window
        if window not in self._display.windows:
            raise StateError("The window to record is closed, or is another app's.")
        others, device = self._display.recordings, self._display.frame.device
        rate, sounds = self.clock.rate, self._soundtracks
        return Recording(window, path, fps, frames, rate, others, device, sounds)

    def add_soundtrack(self, source: Callable[[Recording, int], Any], /) -> None:
        """Have `source(recording, count)` give the sound of each frame of each MP4.

        It returns (count, 2) floats at 48,000 a second, or None for silence.
        """
        checks.function_name("soundtrack", source, "recording", "count")
        self._soundtracks.append(source)

    def on_close(self, function: Call, /) -> Call:
        """Have `function()` called as the app closes, the latest first. It can be a decorator."""
        self._check_open()
        checks.function_name("function for closing", function)
        return self._closing.callback(function)

    def finish(self) -> None:
        """Wait until the GPU has drawn all that it was given, as timing a frame needs."""
        self._check_open()
        self._display.frame.device.finish()

    def close(self) -> None:
        """Close the windows and free all GPU memory. A world that the app made is deleted."""
        if self._closed or self._display.frame.device.context.inherited:
            return
        self._display.frame.device.context.activate()
        self._closed = True
        if not self._busy:
            self._shut_down()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _connect(
        self, headless: bool | None, device: int | None, budget: int
    ) -> tuple[Resources, bool]:
        context, windowed = connect(headless, device)
        return Resources(Device(context), budget), windowed

    def _gui(self) -> Any:
        self._check_open()
        if self._panels is None:
            require("slimgui", "gui")
            self._panels = lazy.load("plugins.panels.plugin:Panels")(self)
        return self._panels

    def _step(self, dt: float, render: bool) -> bool:
        self._check_open()
        if self._busy:
            raise StateError("Only a loop can call app.step(). A system may call window.read().")
        display, world = self._display, self._world
        display.frame.resources.cache.clock += 1
        display.drawing.steps += 1
        try:
            self._busy = True
            display.poll(dt)
            if key := self._overlay.key:
                self._overlay.shown ^= display.input.pressed(key)
            self._overlay.update(self.stats, display.visible)
            self.stats.restart()
            scaled = self.clock.advance(dt)
            display.frame.time.set(self.time)
            with esper_bridge.current(world.name):
                self._schedule.run(scaled, dt)
            if display.drawing.history:
                display.drawing.remember()
            return render and not self._closed and display.present()
        finally:
            self._busy = False
            if self._closed:  # By a system. The rest of the step still had its world and windows.
                self._shut_down()

    def _scripting(self) -> Script:
        if self._script is None:
            from ecsgl.world.scripting.script import Script

            self._script = Script(self._world, self._schedule, self._transforms)
        self._check_open()
        return self._script

    def _next_timer(self) -> float:
        return self._script.wait if self._script else math.inf

    def _state(self) -> dict[str, Any]:
        tweens = self._script and self._script.state()
        return self.clock.state() | ({"tweens": tweens} if tweens else {})

    def _resume(self, saved: dict[str, Any] | None) -> None:
        before, tweens = self.time, (saved or {}).get("tweens", ())
        if saved is not None:
            self.clock.resume(saved)
            self._display.frame.time.set(self.time)
            self._transforms.reach(self.clock)
        if self._script or tweens:
            self._scripting().resume(tweens, self.time - before)

    def _expects_change(self) -> bool:
        """A clip may hold a pose for a while, and must not be late for the next."""
        tiles = bool(self._display.frame.scene.playing)
        return self._schedule.has_work() or self._world.animating or tiles

    def _shut_down(self) -> None:
        try:
            self._world._states.remove("ecsgl.clock", self._state)
            self._closing.close()
        finally:
            if self._before is not None:
                self._world.close(instead=self._before)

    def _check_open(self) -> None:
        if self._closed and not self._busy:
            raise StateError("This app was closed.")
