"""The animator: which clips an entity plays, and how far they have come."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

import numpy as np

from ecsgl.components.animation.clips import Clip
from ecsgl.components.animation.deformers import Referring, as_entities
from ecsgl.core import checks
from ecsgl.core.errors import BadValueError, NotFoundError, StateError, suggest
from ecsgl.core.schema import Entity, declared
from ecsgl.ecs.tracked import Setting


@dataclass(eq=False, repr=False)
class AnimationClock:
    now: float = 0.0


class Playing(NamedTuple):
    """One clip, as it stood when its animator was last changed."""

    clip: Clip
    time: float
    speed: float
    loop: bool
    weight: float
    fading: float  # Weight gained a second.
    current: bool = True  # If not, it is fading out.


def time_in_clip(time: Any, duration: Any, loop: Any) -> Any:
    """For one time or an array. A loop's very end is itself, so that it can be sought."""
    wraps = np.logical_and(loop, time != duration)
    time = np.where(wraps, time % (duration + (duration == 0)), time)
    return np.minimum(np.maximum(time, 0), duration)


class Animator(Referring):
    """Plays clips on `targets`, the entities that their tracks number. `app.step` advances it.

    Its state is kept as of its last change, so one that merely plays runs no Python in a frame.
    """

    role = "animator"
    poses = 0  # How often it has been told to take another pose. A new pace is none.
    _playing = Setting(checks.several(checks.instance(Playing)), (), "pose")  # As of `_since`.

    def __init__(self, clips: Iterable[Clip], targets: Iterable[int]) -> None:
        self._clips = checks.several(checks.instance(Clip))("Animator.clips", clips)
        self._targets = as_entities("Animator.targets", targets)
        for clip in self._clips:
            if clip.target_count > len(self._targets):
                raise BadValueError(
                    f"{clip} moves target {clip.target_count - 1}, but the Animator has only "
                    f"{len(self._targets)} targets, numbered from 0."
                )
        self._clock, self._since = AnimationClock(), 0.0
        self._speed, self._paused = 1.0, False

    @property
    @declared
    def clips(self) -> tuple[Clip, ...]:
        """All that it can play."""
        return self._clips

    @property
    @declared
    def targets(self) -> tuple[Entity, ...]:
        return cast("tuple[Entity, ...]", self._targets)

    @property
    def clip(self) -> Clip | None:
        """The one that it was last told to play."""
        return next((one.clip for one in self._playing if one.current), None)

    @property
    def time(self) -> float:
        """Seconds into the clip. Assigning it seeks."""
        return next((one.time for one in self.playing() if one.current), 0.0)

    @time.setter
    def time(self, value: float) -> None:
        self.seek(value)

    @property
    @declared
    def speed(self) -> float:
        """1 is the clip's own pace. Below 0, it runs backwards."""
        return self._speed

    @speed.setter
    def speed(self, value: float) -> None:
        if (speed := checks.finite("Animator.speed", value)) != self._speed:
            self._become(_with(self.playing(), speed=speed), _speed=speed)

    @property
    @declared
    def paused(self) -> bool:
        """Whether the time and any fade are held."""
        return self._paused

    @paused.setter
    def paused(self, value: bool) -> None:
        if (paused := checks.flag("Animator.paused", value)) != self._paused:
            self._become(self.playing(), _paused=paused)

    @property
    def finished(self) -> bool:
        """Whether what it was told to play without a loop has come to its end."""
        current = [one for one in self.playing() if one.current]
        return bool(current) and all(
            not one.loop and one.time == (0 if one.speed < 0 else one.clip.duration)
            for one in current
        )

    def play(
        self,
        clip: str | int | Iterable[str | int] = 0,
        *,
        loop: bool = True,
        speed: float = 1.0,
        fade: float = 0.0,
        restart: bool = False,
    ) -> None:
        """Start a clip, or a list of them together, and cross-fade to it over `fade` seconds.

        One that plays already goes on, with this `speed` and `loop`, unless it is to `restart`.
        """
        keys: Any = [clip] if isinstance(clip, str) or not np.iterable(clip) else clip
        clips = dict.fromkeys(map(self._find, keys))
        loop, speed = checks.flag("loop", loop), checks.finite("speed", speed)
        fade, current = checks.not_negative("fade", fade), [p for p in self._playing if p.current]
        same = clips.keys() == {one.clip for one in current}
        if not checks.flag("restart", restart) and same and current:
            first = current[0]
            if first.loop or not self.finished:
                if (first.loop, first.speed, self._paused) != (loop, speed, False):
                    playing = _with(self.playing(), loop=loop, speed=speed)
                    self._become(playing, _speed=speed, _paused=False)
                return
        leaving = self._leaving(fade)
        weight, fading = (0.0, 1 / fade) if fade > _INSTANT else (1.0, 0.0)
        starts = (
            Playing(one, one.duration * (speed < 0), speed, loop, weight, fading) for one in clips
        )
        self._become((*starts, *leaving), _speed=speed, _paused=False, poses=self.poses + 1)

    def stop(self, fade: float = 0.0) -> None:
        """Go back to the rest pose, over `fade` seconds."""
        fade = checks.not_negative("fade", fade)
        # Those that will have gone by then keep their pace, so it may be called in each frame.
        pairs = zip(self.playing(), self._leaving(fade), strict=False)
        leaving = tuple(new._replace(fading=min(old.fading, new.fading)) for old, new in pairs)
        self._become(leaving, _paused=False, poses=self.poses + 1)

    def pause(self) -> None:
        """Hold the time and any fade."""
        self.paused = True

    def resume(self) -> None:
        """Go on from where `pause` held it."""
        self.paused = False

    def seek(self, time: float) -> None:
        """Go to a time in the clip, in seconds. The next picture shows it, without a step."""
        time = checks.finite("Animator.time", time)
        if self.clip is None:
            raise StateError("This Animator has no clip to seek in. Call animator.play(...) first.")
        self._become(_with(self.playing(), time=time), poses=self.poses + 1)

    def playing(self) -> tuple[Playing, ...]:
        """The clips that count in its pose, as they stand now."""
        passed = 0.0 if self._paused else self._clock.now - self._since
        now = (
            one._replace(
                time=float(
                    time_in_clip(one.time + passed * one.speed, one.clip.duration, one.loop)
                ),
                weight=min(one.weight + passed * one.fading, 1.0),
            )
            for one in self._playing
        )
        return tuple(one for one in now if one.current or one.weight > 0)

    def follow(self, clock: AnimationClock) -> None:
        """Go on from where it is, by another clock."""
        if clock.now != self._clock.now:  # Working the times out again would round them.
            vars(self).update(_playing=self.playing(), _since=clock.now, _clock=clock)
        vars(self)["_clock"] = clock

    def renumbered(self, entities: Mapping[int, int]) -> Self:
        return type(self)(self._clips, [entities[target] for target in self._targets])

    @property
    @declared
    def _times(self) -> tuple[float, float]:
        """By its clock: when it was last changed, and now."""
        return self._since, self._clock.now

    def _restore(self, values: dict[str, Any]) -> None:
        Animator.__init__(self, values.pop("clips", ()), values.pop("targets", ()))
        playing, times = values.pop("_playing", ()), values.pop("_times", (0.0, 0.0))
        super()._restore(values | {"_playing": playing})  # Last: a new speed would alter it.
        self._since, self._clock.now = checks.several(checks.finite)("Animator._times", times)
        for one in self._playing:
            checks.instance(Clip)("Animator.clip", one.clip)
            checks.several(checks.finite)("An Animator's time", (*one[1:3], *one[4:6]))
            checks.several(checks.flag)("An Animator's flag", (one.loop, one.current))
            if one.clip not in self._clips:
                raise BadValueError(f"This Animator plays {one.clip}, which is none of its clips.")

    def _find(self, key: str | int) -> Clip:
        clips = self._clips
        if not isinstance(key, str):
            return clips[checks.whole(0, len(clips) - 1)("The number of a clip", key)]
        for clip in clips:
            if clip.name == key:
                return clip
        names = [clip.name for clip in clips]
        raise NotFoundError(f"This Animator has no clip {key!r}.{suggest(key, names)}")

    def _leaving(self, fade: float) -> tuple[Playing, ...]:
        playing = self.playing() if fade > _INSTANT else ()
        return tuple(one._replace(fading=-one.weight / fade, current=False) for one in playing)

    def _become(self, playing: tuple[Playing, ...], **state: Any) -> None:
        def write() -> bool:
            vars(self).update(state, _playing=playing, _since=self._clock.now)
            return True

        self._commit("pose", write)

    def __repr__(self) -> str:
        clip = self.clip
        return f"<Animator at {self.time:g} s of {clip.name!r}>" if clip else "<Animator at rest>"


_INSTANT = 1e-9


def _with(playing: tuple[Playing, ...], **values: Any) -> tuple[Playing, ...]:
    return tuple(one._replace(**values) if one.current else one for one in playing)
