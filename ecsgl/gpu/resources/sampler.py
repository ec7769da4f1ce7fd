"""How a texture is filtered and wrapped."""

from typing import Any

import moderngl

from ecsgl.gpu import raw
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.resource import Resource

OneOrPair = str | tuple[str, str]
_SHRUNK = {
    "nearest": moderngl.NEAREST,
    "bilinear": moderngl.LINEAR,
    "linear": moderngl.LINEAR_MIPMAP_LINEAR,
}


class Sampler(Resource):
    """A nearest filter uses no mipmaps: it only ever gives colours that are in the image.
    "bilinear" is for images that have none."""

    def __init__(self, device: Device, filter: OneOrPair, wrap: OneOrPair, anisotropy: int) -> None:
        self._device = device
        sampler: Any = device.gl.sampler()
        self.sampler = device.keep(sampler)
        enlarged, shrunk = _pair(filter)
        sampler.filter = (
            _SHRUNK[shrunk],
            moderngl.NEAREST if enlarged == "nearest" else moderngl.LINEAR,
        )
        if anisotropy > 1 and device.gl.max_anisotropy > 1:
            sampler.anisotropy = min(anisotropy, device.gl.max_anisotropy)
        across, down = _pair(wrap)
        for axis, mode in zip(raw.TEXTURE_WRAPS, (across, down, down), strict=True):
            device.raw("SamplerParameteri", sampler._glo, axis, raw.WRAP_MODES[mode])

    def release(self) -> None:
        self._device.discard(self.sampler)


def _pair(value: OneOrPair) -> tuple[str, str]:
    return (value, value) if isinstance(value, str) else value
