"""What the window of `ecsgl view` does about keys, dropped files and saved files."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import ecsgl as eg
from ecsgl.cli import saved
from ecsgl.cli.report import Report
from ecsgl.cli.staging import Showroom
from ecsgl.formats.companions import noting_companions

LOOK_EVERY = 0.25  # Seconds between looks at the files.
_FADE = 0.2

Stamps = dict[Path, tuple[int, int] | None]


class Viewer:
    def __init__(self, app: eg.App, options: Namespace, report: Report) -> None:
        self._app, self._report = app, report
        self.stage = Showroom(app, options)
        self._files: list[Path] = []
        self._shown: tuple[eg.Model | None, Path] | None = None  # A saved world has no model.
        self._clip: str | None = options.clip
        self._paused: bool = options.paused
        self._loaded: Stamps = {}
        self._seen, self._looked = self._loaded, 0.0
        app.world.on(eg.FilesDropped, lambda drop: self.open(drop.paths))
        app.system(self._update)

    def open(self, files: Sequence[Path]) -> bool:
        """Show the first of some files that can be shown. If none can, all stays as it was."""
        for file in files:
            if self._load(file, again=False):
                self._files = list(dict.fromkeys(files))
                return True
        return False

    def next_file(self, step: int) -> None:
        if self._shown and len(self._files) > 1:
            at = self._files.index(self._shown[1])
            files = self._files * 2
            any(self._load(files[at + step * n], again=False) for n in range(1, len(self._files)))

    def next_clip(self) -> None:
        if animator := self.stage.animator:
            number = (int(self._clip_number() or 0) + 1) % len(animator.clips)
            animator.play(number, fade=0 if self._paused else _FADE)
            animator.paused = self._paused

    def toggle_pause(self) -> None:
        if animator := self.stage.animator:
            animator.paused = self._paused = not self._paused

    def step_time(self, steps: int) -> None:
        if (animator := self.stage.animator) and animator.clip:
            animator.paused = self._paused = True
            animator.seek(animator.time + steps / 30)
        state = self._app.view.state
        state.time = (state.time + steps) % self.stage.steps

    def toggle_wireframe(self) -> None:
        self.stage.wireframe = not self.stage.wireframe

    def toggle_slices(self) -> None:
        self.stage.sliced = not self.stage.sliced

    def toggle_inspector(self) -> None:
        with self._report.attempt():
            self._app.inspector = not self._app.inspector

    def _update(self, world: eg.World, dt: float) -> None:
        if self._shown and self._app.time - self._looked >= LOOK_EVERY:
            self._looked, before, self._seen = self._app.time, self._seen, _stamps(self._loaded)
            if self._loaded != self._seen == before:  # Changed, and no longer being written.
                self._loaded = self._seen
                self._load(self._shown[1], again=True)
        for key, (_, action) in KEYS.items():
            if self._app.input.pressed(key):
                action(self)
        if self._shown and self._app.windows:
            self._app.window.title = self._title(self._shown[1])

    def _title(self, file: Path) -> str:
        words = [file.name.encode(errors="replace").decode()]
        if (animator := self.stage.animator) and animator.clip:
            words.append(animator.clip.name + " (paused)" * self._paused)
        if self.stage.steps > 1:
            words.append(f"step {self._app.view.state.time} of 0 to {self.stage.steps - 1}")
        return " - ".join(words)

    def _load(self, file: Path, *, again: bool) -> bool:
        loaded = False
        for _ in self._report.progress([file]):
            with self._report.attempt(file), noting_companions() as companions:
                stamps = _stamps([file])
                if saved.is_saved(file):
                    self._restore(file, again=again)
                else:
                    self._show(eg.load(file), file, again=again)
                self._loaded = self._seen = _stamps(companions) | stamps
                loaded = True
        return loaded

    def _restore(self, file: Path, *, again: bool) -> None:
        world, view = self._app.world, self._app.view
        if again:  # The camera stays where it is.
            world.add(view.entity, eg.Unsaved())
        try:
            world.restore(file, migrate=saved.KNOWN_ONLY)
        finally:
            if again:
                world.remove(view.entity, eg.Unsaved)
        self.stage.show_world()
        self._shown, self._looked = (None, file), self._app.time

    def _show(self, model: eg.Model, file: Path, *, again: bool) -> None:
        stage, clip = self.stage, self._clip
        if self._shown:  # The clip that was asked for is the first model's.
            clip = self._clip_number() if again else None
            clip = clip if clip and int(clip) < len(model.animations) else None
        first = "0" if model.animations else None
        try:
            stage.show(model, file, clip or first, again=again)
        except eg.EcsglError:
            if self._shown and (before := self._shown[0]):
                stage.show(before, self._shown[1], "0" if before.animations else None, again=again)
            raise
        self._shown = model, file
        if stage.animator:
            stage.animator.paused = self._paused

    def _clip_number(self) -> str | None:
        animator = self.stage.animator
        return str(animator.clips.index(animator.clip)) if animator and animator.clip else None


KEYS: dict[str, tuple[str, Callable[[Viewer], None]]] = {
    "f": ("frame the model again", lambda viewer: viewer.stage.frame()),
    "w": ("wireframe on or off", Viewer.toggle_wireframe),
    "c": ("next clip", Viewer.next_clip),
    "space": ("pause or play", Viewer.toggle_pause),
    "right": ("one step on in a clip or a series", partial(Viewer.step_time, steps=1)),
    "left": ("one step back", partial(Viewer.step_time, steps=-1)),
    "s": ("a volume whole, or as three slices", Viewer.toggle_slices),
    "i": ("the inspector on or off", Viewer.toggle_inspector),
    "n": ("next file", partial(Viewer.next_file, step=1)),
    "p": ("previous file", partial(Viewer.next_file, step=-1)),
    "escape": ("close", lambda viewer: viewer.stage.app.close()),
}


def _stamps(files: Iterable[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(files)
    for file in stamps:
        try:
            status = file.stat()
        except OSError:  # Some editors delete a file before they write it.
            continue
        stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
