"""Decoding the bytes of a sound file, a little at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]  # (frames, 1 or 2)
_BY_MAGIC = {b"RIFF": "wav", b"RF64": "wav", b"FORM": "wav", b"fLaC": "flac", b"OggS": "vorbis"}


def describe(miniaudio: Any, data: bytes) -> tuple[int, int]:
    """Its rate and its length in frames. The content tells the format, whatever the suffix."""
    info = getattr(miniaudio, f"{_BY_MAGIC.get(data[:4], 'mp3')}_get_info")(data)
    return info.sample_rate, info.num_frames


class SoundDecoder:
    """It gives stereo. miniaudio's own streams cannot seek in memory, so this calls its C API."""

    def __init__(self, miniaudio: Any, data: NDArray[np.uint8]) -> None:
        ffi, lib = self._ffi, self._lib = miniaudio.ffi, miniaudio.lib
        config = lib.ma_decoder_config_init(lib.ma_format_f32, 2, 0)
        self._data, handle = ffi.from_buffer(data), ffi.new("ma_decoder *")
        if lib.ma_decoder_init_memory(self._data, len(data), ffi.addressof(config), handle):
            raise miniaudio.DecodeError("It cannot be decoded.")
        self._handle = ffi.gc(handle, lib.ma_decoder_uninit)
        self._first, self._kept = 0, np.zeros((0, 2), np.float32)

    def read(self, start: int, stop: int) -> Samples:
        """Silence stands for what is damaged or missing. Reading on is quicker than a jump."""
        if not self._first <= start <= self._first + len(self._kept):
            self._lib.ma_decoder_seek_to_pcm_frame(self._handle, start)
            self._first, self._kept = start, self._kept[:0]
        self._first, self._kept = start, self._kept[start - self._first :]
        if (missing := stop - start - len(self._kept)) > 0:
            more = np.zeros((missing, 2), np.float32)
            into = self._ffi.from_buffer(more)
            self._lib.ma_decoder_read_pcm_frames(self._handle, into, missing, self._ffi.NULL)
            self._kept = np.concatenate([self._kept, np.nan_to_num(more, posinf=0, neginf=0)])
        return self._kept[: stop - start]
