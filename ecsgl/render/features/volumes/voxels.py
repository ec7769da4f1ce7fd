"""The GPU's copies of volumes."""

from __future__ import annotations

from typing import Any

from ecsgl.ecs.parts import Array, Part
from ecsgl.gpu.device import Device
from ecsgl.gpu.resources.resource import Changes, PartCopy


class VolumeImage(PartCopy):
    """Voxels as a 3D texture of floats, whose width runs along k."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.texture: Any = None

    def _apply(self, part: Part, arrays: dict[str, Array], changes: Changes) -> None:
        voxels, device = arrays["values"], self.device
        shape, channels = voxels.shape[:3], (*voxels.shape, 1)[3]
        if changes["values"] is None:
            device.check_size("A Volume", shape)
        for region in changes["values"] or [tuple(slice(0, side) for side in shape)]:
            block = part.encode("values", voxels[region])
            form = (shape[::-1], channels, f"f{block.itemsize}")
            if (old := self.texture) is None or (old.size, old.components, old.dtype) != form:
                texture = device.keep(device.gl.texture3d(*form[:2], dtype=form[2]))
                device.discard(old)
                self.texture, self.size = texture, voxels.size * block.itemsize
                texture.build_mipmaps(0, 0)  # One level is all it has, whatever a sampler wants.
            self.texture.write(block, (*(axis.start for axis in region[::-1]), *block.shape[2::-1]))
            device.stats.uploaded_bytes += block.nbytes

    def release(self) -> None:
        self.device.discard(self.texture)
