"""`Audio`, which is `app.audio`, and the system that tells the mixers what is heard."""

from __future__ import annotations

import time
import warnings
import weakref
from functools import reduce
from typing import Any

import numpy as np

import ecsgl as eg
from ecsgl.plugins.audio import voices
from ecsgl.plugins.audio.components import Sound, as_volume
from ecsgl.plugins.audio.decoding import Samples
from ecsgl.plugins.audio.mixer import Cue, Mixer, Score
from ecsgl.plugins.audio.output import Output
from ecsgl.plugins.audio.placing import gains
from ecsgl.plugins.audio.speakers import Speakers
from ecsgl.plugins.audio.voices import IN_2D, IN_3D, UNPLACED, Rows, Voice, Voices
from ecsgl.toolkit import checks, errors, require

MOST_HEARD = 32
_ALL: weakref.WeakKeyDictionary[eg.App, weakref.ref[Audio]] = weakref.WeakKeyDictionary()
_COPIED = [name for name in Cue._fields if name in voices.FIELDS]
_STEADY = np.s_[2:-2]  # Of a cue: what a mixer must be told of when it changes.


def audio_of(app: eg.App) -> Audio:
    """The plugin. The app keeps it alive, as the owner of one of its systems."""
    return (_ALL[app]() if app in _ALL else None) or Audio(app)


class Audio:
    """An app's sound. All of it works, and is silent, where there is no sound card."""

    __slots__ = (
        *("__weakref__", "_app", "_listener", "_mixers", "_output"),
        *("_score", "_speakers", "_then", "_voices", "_volume"),
    )

    def __init__(self, app: eg.App) -> None:
        self._app, self._voices, self._volume = app, Voices(), 1.0
        self._speakers, self._score = Speakers(app.world, self._voices), Score([], [])
        self._mixers: weakref.WeakKeyDictionary[eg.Recording, Mixer] = weakref.WeakKeyDictionary()
        self._output: Output | None = None
        self._then = time.perf_counter()
        self._listener: eg.View | tuple[eg.View, ...] | None = None
        app.add_soundtrack(self._soundtrack)
        app.on_close(lambda: setattr(self, "live", False))
        app.system(self._update, stage="pre_draw", keep_awake=False, name="ecsgl.audio")
        _ALL[app] = weakref.ref(self)
        try:
            self.live = not app.headless
        except errors.MissingExtraError as error:
            warnings.warn(f"Sound is off. {error}", stacklevel=4)

    @property
    def volume(self) -> float:
        """It multiplies all that plays, in recordings too."""
        return self._volume

    @volume.setter
    def volume(self, value: float) -> None:
        self._volume = as_volume("audio.volume", value)

    @property
    def listener(self) -> eg.View | tuple[eg.View, ...] | None:
        """The view that speakers are heard from, or a split screen's. None is `app.view`."""
        return self._listener

    @listener.setter
    def listener(self, views: Any) -> None:
        check = checks.several if isinstance(views, list | tuple) else checks.optional
        self._listener = check(checks.instance(eg.View))("audio.listener", views)

    @property
    def live(self) -> bool:
        """Whether it goes to the sound card, if there is one. Not at first in a headless app."""
        return self._output is not None

    @live.setter
    def live(self, value: bool) -> None:
        if checks.flag("audio.live", value) and not self._output:
            require("miniaudio", "audio")
            self._output = Output()
            self._output.follow(self._score)
        elif self._output and not value:
            output, self._output = self._output, None
            output.close()

    def play(
        self,
        sound: Sound,
        volume: float = 1.0,
        *,
        pitch: float = 1.0,
        pan: float = 0.0,
        loop: bool = False,
        fade: float = 0.0,
        start: float = 0.0,
        at: Any = None,
    ) -> Voice:
        """Play a sound from `start` seconds in, fading in over `fade`. It goes on during a pause.

        With `at`, it comes from that point, as from a `Speaker`: (x, y, z), or (x, y) in 2D.
        """
        if not isinstance(sound, Sound):
            raise errors.BadTypeError(
                f"audio.play takes Sound(array) or Sound.load(path), not {errors.brief(sound)}."
            )
        fade, start = checks.not_negative("fade", fade), checks.not_negative("start", start)
        others: dict[str, Any] = {"time": start}
        if fade > 1e-6:
            others |= {"level": 0, "slope": 1 / fade}
        if at is not None:
            point = checks.all_finite("at", checks.numbers("at", at))
            if point.shape not in ((2,), (3,)):
                raise errors.BadValueError(f"at must be (x, y, z) or (x, y), not {at!r}.")
            others |= {"position": [*point, 0][:3], "space": IN_2D if len(point) == 2 else IN_3D}
        fields = {"volume": volume, "pitch": pitch, "pan": pan, "loop": loop, "paused": False}
        return Voice(self._voices, sound, fields, **others)

    def stop(self, fade: float = 0.0) -> None:
        """Stop all that `play` began. Speakers go on."""
        fade = checks.not_negative("fade", fade)
        for row in list(self._voices.data):
            if not self._voices.rows["entity"][row]:
                voices.stop(self._voices, row, fade)

    def _update(self, world: eg.World, dt: float) -> None:
        self._speakers.update()
        then, self._then = self._then, time.perf_counter()
        if not (self._voices.data or self._score.cues):
            return
        mixers = [mixer for recording, mixer in self._mixers.items() if not recording.closed]
        if self._output and not mixers:  # The card plays on through a stall that `dt` leaves out.
            dt = self._then - then
        playing, ended = self._voices.advance(dt, paused=self._app.clock.paused)
        score = Score(self._cues(playing), ended)
        now, before = ([(c.id, c[_STEADY]) for c in one.cues] for one in (score, self._score))
        if now != before:
            for mixer in mixers:
                mixer.follow(score)
            if self._output:
                self._output.follow(score)
        self._score = score

    def _cues(self, playing: Rows) -> list[Cue]:
        """Of the loudest. The others keep their time, and come in when they are among those."""
        app = self._app
        if not (len(playing) and app.windows):
            return []
        rows, own = self._voices.rows.take(playing), self._listener
        views = [v for v in (own if isinstance(own, tuple) else [own]) if v and v in app.views]
        ears = reduce(np.maximum, (gains(app, view, rows) for view in views or [app.view]))
        ears = ears * self._volume
        loudness = np.maximum(ears[:, 0], ears[:, 1])
        if len(heard := (loudness > 1e-4).nonzero()[0]) > MOST_HEARD:
            # What plays from no place, as music does, is not to drop out for a noisy scene.
            rank = (loudness + 1e9 * rows["loop"] * (rows["space"] == UNPLACED))[heard]
            heard = np.sort(heard[(-rank).argsort(kind="stable")[:MOST_HEARD]])
        rows = rows.take(heard)
        lists = {name: rows[name].tolist() for name in _COPIED}
        lists["placed"] = (rows["space"] != UNPLACED).tolist()
        lists["left"], lists["right"] = ears.take(heard, axis=0).T.tolist()
        lists["data"] = list(map(self._voices.data.get, playing[heard].tolist()))
        return list(map(Cue, *map(lists.__getitem__, Cue._fields)))

    def _soundtrack(self, recording: eg.Recording, count: int) -> Samples | None:
        if recording not in self._mixers:
            self._mixers[recording] = Mixer()
            self._mixers[recording].follow(self._score)
        return self._mixers[recording].mix(count)
