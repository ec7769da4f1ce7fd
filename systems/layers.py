"""The layers that paint a piece: its volume, if it is part of one, and then its overlays."""

from __future__ import annotations

from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from ecsgl.components.drawable import Piece
from ecsgl.components.overlays import MODES, Overlay
from ecsgl.components.palette import Palette, Range
from ecsgl.components.texture import Texture
from ecsgl.components.volume import Volume
from ecsgl.core.cache import Family
from ecsgl.core.errors import BadValueError
from ecsgl.core.steps import Steps
from ecsgl.gpu.draws import Inputs
from ecsgl.shaders.layer_key import LayerKey
from ecsgl.systems.holdings import Holdings

_HUGE = 3e38  # Stands for infinity in a uniform.


class _Layer(NamedTuple):
    source: Volume | Texture | Overlay
    palette: Palette | None
    mode: str
    rate: float
    local: bool
    memory: int | None = None  # The overlay's `state_memory`.


def add_layers(held: Holdings, inputs: Inputs, piece: Piece) -> tuple[LayerKey, ...]:
    """Add what the layers read to `inputs`. Ranges and rates are uniforms, and upload no values."""
    keys = []
    for i, (source, palette, mode, rate, local, memory) in enumerate(_layers(piece)):
        if isinstance(source, Texture):
            texcoords = piece.mesh.texcoords
            if "uvs" not in texcoords.arrays:
                raise BadValueError(
                    f"An Overlay of a Texture needs UVs, and {piece.mesh} has none."
                )
            image = held.map(source.look, "premultiplied", tiles=texcoords.tiles)
            inputs.textures[f"image_{i}"] = image
            inputs.uniforms[f"options_{i}"] = (0, 0, rate, MODES.index(mode))
            keys.append(LayerKey("texture"))
            continue
        assert palette is not None
        lookup = palette.lookup
        memory = source.state_memory if memory is None else memory
        family = _over_time(held, source, source.steps, memory)
        if isinstance(source, Volume):
            filter = "nearest" if lookup.kind == "labels" else source.filter
            voxels = source.steps.at(piece.walk.state.time)
            inputs.textures[f"voxels_{i}"] = held.voxels(voxels, filter, family)
            inputs.uniforms[f"to_texture_{i}"] = tuple(source.to_texture.T.ravel().tolist())
            keys.append(LayerKey("volume", lookup.kind, local))
        else:
            if piece.walk.cut is not None:
                family = Family((ref(source), "cut"), memory)
            values = held.arrays(piece.values(source), family)
            inputs.add_arrays(values, suffix=f"_{i}")
            keys.append(LayerKey("values", lookup.kind))
        inputs.textures[f"palette_{i}"] = held.image(lookup.image, "linear", "clamp")
        inputs.uniforms[f"span_{i}"] = _span(palette, source.steps.ranges)
        hidden = np.clip(palette.hidden, -_HUGE, _HUGE).tolist()
        inputs.uniforms[f"options_{i}"] = (*hidden, rate, MODES.index(mode))
    if piece.walk.volume is not None:
        inputs.uniforms["density"] = piece.walk.volume.density
    return tuple(keys)


def is_translucent(piece: Piece) -> bool:
    """Whether a section can be partly clear. On a mesh, layers never let anything through."""
    return piece.walk.volume is not None and any(
        layer.rate < 1 or (layer.palette is not None and layer.palette.lookup.image.partly_clear)
        for layer in _layers(piece)
    )


def _layers(piece: Piece) -> list[_Layer]:
    volume = piece.walk.volume
    layers = [_Layer(volume, volume.palette, "replace", 1.0, local=False)] if volume else []
    for overlay in piece.walk.overlays or ():
        source = overlay.source or overlay
        if volume and not isinstance(source, Volume):
            raise BadValueError(
                f"Only other volumes can be overlays on {volume}: it has no vertices."
            )
        palette = None if isinstance(source, Texture) else overlay.palette
        local = overlay.local and not volume  # There, all of them are sampled in its own space.
        memory = overlay.state_memory
        layers.append(_Layer(source, palette, overlay.mode, overlay.rate, local, memory))
    return layers


def _over_time(held: Holdings, owner: Any, steps: Steps[Any], memory: int | None) -> Family | None:
    if len(steps.parts) == 1:
        return None
    held.fields.add("time")
    return Family((ref(owner), "time"), memory)


def _span(palette: Palette, data: list[Range]) -> tuple[float, ...]:
    if palette.lookup.kind == "labels":
        return palette.lookup.first_label, 1, 0, 0
    axes = [number for low, high in palette.spans(data) for number in (low, 1 / (high - low))]
    return (*np.clip(axes, -_HUGE, _HUGE).tolist(), palette.centered, 0)[:4]
