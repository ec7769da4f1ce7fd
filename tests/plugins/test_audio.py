"""Sound: as recorded MP4s have it, and as the player feeds miniaudio's null backend."""

import ctypes
import sys
import time

import av
import numpy as np
import pytest

import ecsgl as eg
from ecsgl.plugins.audio import output
from tests.scaling.counting import assert_flat

RATE = 48_000


def wave(hertz, seconds=1, rate=44_100):
    return 0.4 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def tone(*arguments):
    return eg.Sound(wave(*arguments))


def level(samples, hertz, start, stop):
    """The amplitude of a tone in each ear, as a share of `wave`'s."""
    part = samples[round(start * RATE) : round(stop * RATE)]
    return abs(np.exp(-2j * np.pi * hertz * np.arange(len(part)) / RATE) @ part) / len(part) / 0.2


def near(*ears):
    return pytest.approx(ears * (3 - len(ears)), abs=0.03)


@pytest.fixture
def app(make_app):
    app = make_app(size=(16, 16))
    app.view.look_at((0, 0, 0), (0, 0, -1))
    return app


@pytest.fixture
def film(app, tmp_path):
    """Records a tenth of a second after each action, and returns (n, 2) samples from time 0."""

    def film(*actions):
        with app.record(tmp_path / "a.mp4", fps=20):
            for action in actions:
                if action:
                    action()
                app.run(frames=2)
        with av.open(tmp_path / "a.mp4") as file:
            times = [frame.time for frame in file.decode(video=0)]
        assert times == pytest.approx(np.arange(2 * len(actions)) / 20)
        with av.open(tmp_path / "a.mp4") as file:
            if not file.streams.audio:
                return None
            blocks = list(file.decode(audio=0))
        return np.hstack([block.to_ndarray() for block in blocks]).T[
            -round(blocks[0].time * RATE) :
        ]

    return film


def test_a_video_without_sound_has_no_track(app, film):
    app.audio.volume = 0.5
    assert film(None) is None


def test_a_late_sound_is_in_step_with_its_frame(app, film):
    mix = film(None, None, lambda: app.audio.play(tone(1000, 0.1)), None)
    heard = (abs(mix[:, 0]) > 0.1).nonzero()[0] / RATE
    assert heard[[0, -1]] == pytest.approx((0.2, 0.3), abs=0.001)
    assert level(mix, 1000, 0.2, 0.3) == near(1)


def test_volume_pitch_pan_loop_and_fades(app, film):
    short = app.audio.play(tone(500, 0.2), 0.5, pitch=2, pan=-0.5)
    looped = app.audio.play(tone(700, 0.03), loop=True, fade=0.2)
    quiet = app.audio.play(eg.Sound((wave(300, 1, 8000) * 2**15).astype("i2"), 8000))
    quiet.paused = True
    mix = film(
        None, None, None, lambda: looped.stop(0.2), None, lambda: setattr(quiet, "paused", 0)
    )
    assert level(mix, 1000, 0, 0.1) == near(0.5, 0.25)
    assert level(mix, 1000, 0.1, 0.2) == near(0)
    assert level(mix, 300, 0, 0.5) == near(0)
    levels = [level(mix, 700, n / 10, (n + 1) / 10)[0] for n in range(6)]
    assert levels == pytest.approx([0.25, 0.75, 1, 0.75, 0.25, 0], abs=0.03)
    assert level(mix, 300, 0.5, 0.6) == near(1)
    assert (short.playing, looped.playing, quiet.playing) == (False, False, True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_files(app, film, tmp_path, suffix, stream):
    codec = {"wav": "pcm_s16le", "ogg": "vorbis"}.get(suffix, suffix)
    left = np.concatenate([wave(400, 0.3), wave(800, 0.3)])
    with av.open(path := tmp_path / f"a.{suffix}", "w") as file:
        track = file.add_stream(
            codec, 44_100, {"strict": "-2", "b": "320k" if codec == "mp3" else "0"}
        )
        block = av.AudioFrame.from_ndarray(np.array([left, left / 2], "f4"), "fltp", "stereo")
        block.sample_rate, block.pts = 44_100, 0
        file.mux([*track.encode(block), *track.encode()])
    sound = eg.Sound.load(path, stream=stream)
    assert (sound.duration, sound.samples is None) == (pytest.approx(0.6, abs=0.06), stream)
    app.world.spawn(eg.Speaker(sound))
    app.world.save(tmp_path / "a.ecsgl")
    world = eg.World.load(tmp_path / "a.ecsgl")
    ((_, (speaker,)),) = world.query(eg.Speaker)
    world.close()
    app.world.despawn(list(app.world))
    app.audio.play(speaker.sound, loop=True, start=0.4)
    mix = film(None, None, None, None)
    assert level(mix, 800, 0.05, 0.15) == near(1, 0.5)
    assert level(mix, 400, 0.3, 0.4) == near(1, 0.5)


def test_bad_input_is_refused(app, tmp_path):
    (tmp_path / "a.ogg").write_bytes(b"OggS" + bytes(99))
    for call, message in [
        (lambda: eg.Sound.load(tmp_path / "a.ogg"), "a.ogg cannot be read as WAV"),
        (lambda: eg.Sound.load(tmp_path / "b.ogg"), "no such file"),
        (lambda: eg.Sound("a.wav"), "Sound.load"),
        (lambda: eg.Sound(np.zeros((2, 99))), "transpose"),
        (lambda: app.audio.play("a.wav"), "Sound.load"),
        (lambda: app.audio.play(tone(9), pitch=0), "Voice.pitch"),
        (lambda: app.world.spawn(tone(9)), "Speaker"),
    ]:
        with pytest.raises(eg.EcsglError, match=message):
            call()


def test_a_speaker_is_heard_by_distance_and_side(app, film):
    world = app.world
    cart = world.spawn(pose := eg.Transform((0, 0, -1)))
    world.spawn(eg.Parent(cart), eg.Speaker(tone(1000), far=1e6))
    mix = film(
        None,
        lambda: setattr(pose, "position", (4, 0, 0)),
        lambda: app.view.look_at((-4, 0, 0), (-4, 0, 1)),
        lambda: setattr(app.clock, "paused", True),
        lambda: setattr(app.clock, "paused", False),
        lambda: world.despawn(cart),
    )
    expected = [(1, 1), (0.1, 0.5), (0.25, 0.05), (0, 0), (0.25, 0.05), (0, 0)]
    for n, ears in enumerate(expected):
        assert level(mix, 1000, n / 10 + 0.02, n / 10 + 0.1) == near(*ears)


def test_speakers_in_2d(app, film):
    app.view.camera2d = eg.Camera2D((1000, 50), zoom=0.04)  # It shows 400 units.
    app.world.spawn(eg.Transform((900, 50, 7)), eg.Circle(1), eg.Speaker(tone(500)))
    app.world.spawn(eg.Transform((1200, 50)), eg.Speaker(tone(1000)))
    app.audio.play(tone(1500), at=(1000, 700))
    mix = film(None)
    assert level(mix, 500, 0, 0.1) == near(1, 0.6)
    assert level(mix, 1000, 0, 0.1) == near(0.08, 0.4)
    assert level(mix, 1500, 0, 0.1) == near(0)


def test_a_speaker_keeps_its_place_in_a_save(app, film):
    world, saves = app.world, []
    sound = eg.Sound(np.concatenate([wave(500, 0.15), wave(1000, 0.1)]))
    world.spawn(speaker := eg.Speaker(sound, loop=False))
    app.step()
    app.step(0.1)
    saves.append(world.snapshot())
    app.step(1)
    saves.append(world.snapshot())
    mix = film(lambda: world.restore(saves[0]), lambda: world.restore(saves[1]), speaker.play)
    assert level(mix, 1000, 0.02, 0.1) == near(1)
    assert abs(mix[round(0.12 * RATE) : round(0.18 * RATE)]).max() < 0.02
    assert level(mix, 500, 0.2, 0.3) == near(1)


def test_pauses_add_no_more_than_their_own_length(app, film):
    app.world.spawn(eg.Speaker(eg.Sound(np.concatenate([wave(0, 0.33), wave(1000, 0.05)]))))
    pause, resume = (lambda on=on: setattr(app.clock, "paused", on) for on in (True, False))
    mix = film(None, pause, resume, pause, resume, None)
    assert (abs(mix[:, 0]) > 0.1).argmax() / RATE == pytest.approx(0.53, abs=0.002)


@pytest.mark.parametrize("renumbered", [False, True])
def test_a_restore_leaves_an_unsaved_speaker_playing(app, film, renumbered):
    world, other = app.world, eg.World()
    other.spawn_batch(9, eg.Transform())
    sound = eg.Sound(np.concatenate([wave(500, 0.1), wave(1000, 0.1)]))
    world.spawn(eg.Parent(world.spawn(eg.Unsaved(), eg.Hud())), eg.Speaker(sound, loop=False))
    save = (other if renumbered else world).snapshot()
    mix = film(None, lambda: world.restore(save))
    assert level(mix, 1000, 0.1, 0.2) == near(1)


def test_a_speaker_plays_when_told_to_right_after_a_restore(app, film):
    app.world.spawn(speaker := eg.Speaker(tone(500, 0.1), loop=False))
    mix = film(None, None, lambda: (app.world.restore(app.world.snapshot()), speaker.play()))
    assert level(mix, 500, 0.2, 0.3) == near(1)


def test_a_speaker_is_placed_by_what_its_ancestors_are_now(app, film):
    world = app.world
    app.view.camera2d = eg.Camera2D(zoom=0.04)
    world.spawn(eg.Mesh.cube())
    world.spawn(eg.Parent(top := world.spawn(eg.Transform((0, 0, -4)))), eg.Speaker(tone(500)))
    mix = film(
        None,
        lambda: world.add(top, eg.Circle(1)),
        lambda: setattr(app.view.camera2d, "position", (1e4, 0)),
        lambda: world.add(top, eg.Hud()),
    )
    for n, ears in enumerate([0.5, 1, 0, 1]):
        assert level(mix, 500, n / 10 + 0.02, n / 10 + 0.1) == near(ears)


def test_the_limiter_lets_go_during_silence(app, film):
    sound = tone(500, 0.1)
    blast, ping = (lambda volume=volume: app.audio.play(sound, volume) for volume in (4, 1))
    assert level(film(blast, *[None] * 5, ping), 500, 0.6, 0.7) == near(1)


def test_a_voice_on_the_card_keeps_time_through_a_slow_frame(app):
    app.audio.live = True
    voice, start = app.audio.play(tone(500, 9), 0), time.perf_counter()
    app.step()
    time.sleep(0.3)
    app.step()
    assert 0.3 <= voice.time <= time.perf_counter() - start


def test_a_crowd_neither_clips_nor_drowns_the_music(app, film):
    app.audio.play(tone(300), 0.9, loop=True)
    app.world.spawn_batch(100, eg.Speaker(tone(1000)))
    mix = film(None, None)
    loud, music = level(mix, 1000, 0.1, 0.2)[0], level(mix, 300, 0.1, 0.2)[0]
    assert music == pytest.approx(2.5 * 0.9 / 31.9, abs=0.03)
    assert 2.3 < loud < 2.5


def test_speakers_cost_no_python_each(make_app):
    def scene(app, count):
        places = np.random.default_rng(0).uniform(-20, 20, (count, 3))
        app.world.spawn_batch(count, eg.Transform.many(position=places), eg.Speaker(tone(99)))
        return lambda n: (app.view.look_at((n, 1, 1)), app.step(render=False))

    assert_flat(make_app, scene)


def test_a_window_without_miniaudio_says_so_and_goes_on(make_app, display, monkeypatch):
    monkeypatch.setitem(sys.modules, "miniaudio", None)
    app = make_app(headless=False)
    with pytest.warns(UserWarning, match="Sound is off"):
        voice = app.audio.play(tone(99, 0.01))
    app.run(frames=3)
    assert not voice.playing


TAPPED = """
from ecsgl.plugins.audio import mixer, player
mix, tap = mixer.Mixer.mix, open({!r}, "wb", buffering=0)
def tapped(self, count):
    if (samples := mix(self, count)) is not None:
        tap.write(samples.tobytes())
    return samples
mixer.Mixer.mix = tapped
player.main("null")
"""


def test_the_player_goes_on_while_a_frame_holds_the_gil(app, tmp_path, monkeypatch):
    (tap := tmp_path / "tap").touch()
    monkeypatch.setattr(output, "_ARGUMENTS", ["-c", TAPPED.format(str(tap))])
    app.audio.live = True
    app.audio.play(eg.Sound(wave(500, 0.1, RATE), RATE), loop=True)
    app.step()
    deadline = time.monotonic() + 30
    while not (before := tap.stat().st_size):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    wait = f"while [ $(wc -c < {tap}) -lt {before + 8 * RATE // 4} ]; do sleep 0.05; done"
    assert ctypes.PyDLL(None).system(f"timeout 30 sh -c '{wait}'".encode()) == 0  # With the GIL.
    app.close()
    heard = np.fromfile(tap, "f4")[::2]
    assert np.allclose(heard, wave(500, len(heard) / RATE, RATE), atol=1e-5)


def test_a_player_that_finds_no_card_is_no_failure(app, monkeypatch):
    monkeypatch.setattr(output, "_ARGUMENTS", ["-S", "-c", ""])
    app.audio.live = True
    voice = app.audio.play(tone(99, 2), loop=True)
    app.step()
    app.audio._output._thread.join(30)
    app.step()
    assert voice.time > 0
