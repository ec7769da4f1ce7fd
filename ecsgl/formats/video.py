"""Video files, written a frame at a time, so that what is on disk can always be played."""

from __future__ import annotations

import shutil
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Protocol

import numpy as np

from ecsgl.core.errors import BadValueError
from ecsgl.core.extras import require
from ecsgl.imaging.pixels import Bytes
from ecsgl.maths.linalg import Floats

SOUND_RATE = 48_000


class VideoEncoder(Protocol):
    """Making one checks that it can work, and writes nothing. Frames are RGB, of one size."""

    fastest: ClassVar[int]  # In frames a second.
    has_sound: ClassVar[bool]  # If so, a frame may come with its (n, 2) samples.
    lag: ClassVar[int]  # How many of the frames added are not in the file until it is finished.
    end: ClassVar[bytes]  # What the file ends in after each frame, until the next overwrites it.

    def __init__(self, fps: float) -> None: ...
    def start(self, file: BinaryIO, size: tuple[int, int]) -> None: ...
    def add(self, frame: Bytes, sound: Floats | None) -> None: ...
    def finish(self) -> None: ...


class Mp4:
    """H.264 in fragments, each of which describes itself, so no index is left to write last."""

    fastest: ClassVar[int] = 1000
    has_sound: ClassVar[bool] = True
    lag: ClassVar[int] = 1
    end: ClassVar[bytes] = b""
    # BT.709's matrix and primaries, in limited range, with sRGB's curve: FFmpeg's numbers for them.
    _COLORS: ClassVar = {"colorspace": 1, "color_primaries": 1, "color_range": 1, "color_trc": 13}

    def __init__(self, fps: float) -> None:
        self._av = require("av", "video")
        self._rate = Fraction(fps).limit_denominator(1001)
        self._frames = self._samples = 0
        self._audio: Any = None

    def start(self, file: BinaryIO, size: tuple[int, int], *, sound: bool = False) -> None:
        self._file, self._size = file, size
        flags = "empty_moov+default_base_moof"
        fragments = {"movflags": f"{flags}+frag_every_frame", "flush_packets": "1"}
        if sound:  # A late header can tell players to skip AAC's lead-in.
            fragments |= {"movflags": f"{flags}+delay_moov", "frag_duration": "100000"}
        self._container = self._av.open(file, "w", format="mp4", container_options=fragments)
        # Without latency, no frame waits in the encoder, where a kill would lose it.
        quality = {"crf": "18", "preset": "veryfast", "tune": "zerolatency"}
        self._stream = self._container.add_stream("h264", self._rate, quality)
        codec = self._stream.codec_context
        # Players take only 4:2:0, whose colours are for pairs of pixels.
        codec.width, codec.height = (side + side % 2 for side in size)
        codec.pix_fmt = "yuv420p"
        for name, value in self._COLORS.items():
            setattr(codec, name, value)
        if sound:
            self._audio = self._container.add_stream("aac", SOUND_RATE)
            self._audio.layout, self._audio.bit_rate = "stereo", 320_000  # Less dents pure tones.

    def add(self, frame: Bytes, sound: Floats | None) -> None:
        if sound is not None and self._audio is None:
            self._add_sound_track()
        height, width = frame.shape[:2]
        even = np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        picture = self._av.VideoFrame.from_ndarray(even, "rgb24").reformat(
            format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
        )
        picture.pts, picture.time_base = self._frames, 1 / self._rate
        self._frames += 1
        self._container.mux(self._stream.encode(picture))
        if self._audio is not None:
            self._add_sound(sound, until=self._frames / self._rate)

    def finish(self) -> None:
        with self._container:
            for stream in self._container.streams:
                self._container.mux(stream.encode())

    def _add_sound(self, sound: Floats | None, until: Fraction) -> None:
        if sound is None:
            sound = np.zeros((max(0, round(until * SOUND_RATE) - self._samples), 2))
        if len(sound):
            block = self._av.AudioFrame.from_ndarray(sound.T.astype("f4", "C"), "fltp", "stereo")
            block.sample_rate, block.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
            block.pts, self._samples = self._samples, self._samples + len(sound)
            self._container.mux(self._audio.encode(block))

    def _add_sound_track(self) -> None:
        """The header lists the tracks, so the frames before the first sound are copied anew."""
        self.finish()
        with tempfile.TemporaryFile() as silent:
            self._file.seek(0)
            shutil.copyfileobj(self._file, silent)
            for file in (self._file, silent):
                file.seek(0)
            self._file.truncate()
            self.start(self._file, self._size, sound=True)
            if not self._frames:
                return
            with self._av.open(silent, "r", format="mp4") as old:
                # The muxer takes all of a track's packets to be framed as the encoder's are.
                framing = self._av.BitStreamFilterContext("h264_mp4toannexb", old.streams[0])
                packets = (new for one in old.demux() if one.size for new in framing.filter(one))
                for count, packet in enumerate(packets, 1):
                    packet.stream, packet.time_base = self._stream, 1 / self._rate
                    packet.pts, packet.dts, packet.duration = count - 1, count - 1, 1
                    self._container.mux(packet)
                    self._add_sound(None, until=count / self._rate)


class Gif:
    """Each frame holds only the pixels that changed, with a palette chosen for just those."""

    fastest: ClassVar[int] = 50  # Viewers show a frame of under 2/100 s for 10/100 s.
    has_sound: ClassVar[bool] = False
    lag: ClassVar[int] = 0
    end: ClassVar[bytes] = b";"
    _UNCHANGED = 255

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._frames = 0
        self._last: Bytes | None = None

    def start(self, file: BinaryIO, size: tuple[int, int]) -> None:
        from PIL import GifImagePlugin, Image

        header, _ = GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})
        self._file, self._length = file, 0
        self._append(header)

    def add(self, frame: Bytes, sound: Floats | None) -> None:
        from PIL import GifImagePlugin

        image, corner = self._difference(frame)
        # Delays are whole hundredths. Rounding the clock, and not each delay, lets no error add up.
        start, end = (round(100 * (self._frames + i) / self._fps) for i in (0, 1))
        blocks = GifImagePlugin.getdata(
            image,
            corner,
            duration=10 * (end - start),
            disposal=1,  # The next frame is drawn over this one.
            include_color_table=True,
            **{} if self._last is None else {"transparency": self._UNCHANGED},
        )
        self._append(blocks)
        self._frames, self._last = self._frames + 1, frame

    def finish(self) -> None:
        """The file is whole after every frame."""

    def _append(self, blocks: list[bytes]) -> None:
        self._file.seek(self._length)
        self._length += self._file.write(b"".join(blocks) + self.end) - len(self.end)

    def _difference(self, frame: Bytes) -> tuple[Any, tuple[int, int]]:
        """The box around what changed, as a paletted image, and its top left corner."""
        from PIL import Image

        changed = np.ones(frame.shape[:2], bool)
        if self._last is not None:
            changed = (frame != self._last).any(axis=2)
            changed[0, 0] |= not changed.any()  # A frame cannot be empty.
        rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        indices = np.full(changed[box].shape, self._UNCHANGED, np.uint8)
        indices[changed[box]], palette = _quantized(frame[changed], _commonest(frame))
        image = Image.fromarray(indices)
        image.putpalette(palette)
        return image, (int(columns[0]), int(rows[0]))


def _commonest(frame: Bytes) -> Bytes:
    colors, counts = np.unique(frame[::16, ::16].reshape(-1, 3), axis=0, return_counts=True)
    return colors[counts.argmax()]  # type: ignore[no-any-return]


def _quantized(pixels: Bytes, background: Bytes) -> tuple[Bytes, bytes]:
    """Indices below 255, and their palette. An inexact background would show what moved over it."""
    from PIL import Image

    exact = 254
    image = Image.fromarray(pixels[np.newaxis]).quantize(exact, Image.Quantize.MAXCOVERAGE)
    indices = np.where((pixels == background).all(axis=1), np.uint8(exact), np.asarray(image)[0])
    palette = bytes(image.getpalette() or ())[: 3 * exact].ljust(3 * exact, b"\0")
    return indices, palette + background.tobytes() + bytes(3)


ENCODERS: dict[str, type[VideoEncoder]] = {".mp4": Mp4, ".gif": Gif}


def encoder_for(path: Path) -> type[VideoEncoder]:
    if path.suffix.lower() not in ENCODERS:
        raise BadValueError(f"{path}: the suffix of a video must be {' or '.join(ENCODERS)}.")
    return ENCODERS[path.suffix.lower()]
