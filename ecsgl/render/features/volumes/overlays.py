"""Binding the overlays that paint a piece. Its volume, if it is part of one, is the first."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple, TypeVar
from weakref import ref

from ecsgl.components.material.texture import Texture
from ecsgl.components.mesh.drawable import Piece
from ecsgl.components.scientific.overlays import MODES, Overlay, Values
from ecsgl.components.scientific.palette import Lookup, Palette, Range
from ecsgl.components.scientific.volume import TIE, Volume
from ecsgl.core.errors import BadValueError
from ecsgl.core.memory.cache import VariantFamily
from ecsgl.core.signals import track
from ecsgl.ecs.encoding import GAP, PLAIN, Encoding
from ecsgl.ecs.steps import Samples, Steps
from ecsgl.gpu.draws import Inputs
from ecsgl.maths.datum import datum_of_box
from ecsgl.render.features.volumes.key import COLORS, OverlayKey
from ecsgl.render.features.volumes.voxels import VolumeImage
from ecsgl.render.resources import Resources

S = TypeVar("S", bound=Samples)


class _Overlay(NamedTuple):
    source: Volume | Texture | Overlay
    palette: Palette | None
    mode: str
    rate: float
    local: bool
    memory: int | None = None  # The overlay's `state_memory`.


def add_overlays(resources: Resources, inputs: Inputs, piece: Piece) -> tuple[OverlayKey, ...]:
    """Add what they read to `inputs`. Ranges and rates are uniforms, and upload no values."""
    keys = []
    for i, (source, palette, mode, rate, local, memory) in enumerate(_overlays(piece)):
        if isinstance(source, Texture):
            texcoords = piece.mesh.texcoords
            if "uvs" not in texcoords.arrays:
                raise BadValueError(
                    f"An Overlay of a Texture needs UVs, and {piece.mesh} has none."
                )
            image = resources.map(source.batch_key, "premultiplied", tiles=texcoords.tiles)
            inputs.textures[f"image_{i}"] = image
            inputs.uniforms[f"options_{i}"] = (0, 0, rate, MODES.index(mode))
            keys.append(OverlayKey("texture"))
            continue
        assert palette is not None
        lookup = palette.lookup
        memory = source.state_memory if memory is None else memory
        family = _over_time(piece, source, source.steps, memory)
        step, spans = source.steps.at(piece.walk.state.time), palette.spans_of(source.steps)
        encodings = palette.encodings(spans)
        if step.values.itemsize < 4 and not (lookup.labels or palette.is_log):
            encodings = (PLAIN,)  # float32 has digits to spare for these.
        if isinstance(source, Volume) and source.rgb:
            lookup = lookup._replace(kind=COLORS[step.values.shape[3] - 3])
            spans, encodings = palette.spans([source.value_range]), (PLAIN,)
        if isinstance(source, Volume):
            filter = "nearest" if lookup.kind == "labels" else source.filter
            voxels = _encoded(source.steps.at(piece.walk.state.time), encodings)
            texture = resources.mirror(voxels, None, partial(VolumeImage, resources.device), family)
            inputs.textures[f"voxels_{i}"] = resources.sampled(texture, filter)
            datum = inputs.datum if local or piece.walk.volume else datum_of_box(source.bounds)
            matrix = source.to_texture
            matrix[:3, 3] += matrix[:3, :3] @ datum
            inputs.uniforms[f"to_texture_{i}"] = tuple(matrix.T.ravel().tolist())
            inputs.uniforms[f"datum_{i}"] = datum
            inputs.uniforms[f"tie_{i}"] = tuple(
                TIE * (filter == "nearest") / n for n in source.shape
            )
            key = OverlayKey("volume", lookup.kind, local)
            keys.append(key._replace(gaps=True, filter=filter) if voxels.has_gaps else key)
        else:
            if piece.walk.cut is not None:
                family = VariantFamily((ref(source), "cut"), memory)
            values, key = _on_mesh(piece, source, step.encoded(encodings).has_gaps)
            inputs.add_arrays(resources.arrays(_encoded(values, encodings), family), f"_{i}")
            keys.append(key)
        inputs.textures[f"palette_{i}"] = resources.image(lookup.image, "linear", "clamp")
        inputs.uniforms[f"span_{i}"] = _span(palette, lookup, spans, encodings)
        hidden = map(encodings[0].number, palette.hidden)
        inputs.uniforms[f"options_{i}"] = (*hidden, rate, MODES.index(mode))
        if i == 0 and piece.walk.ray_cast and isinstance(source, Volume):
            level = palette.threshold if source.level is None else source.level
            given = level is not None and lookup.kind != "labels"
            inputs.uniforms["level"] = encodings[0].number(level or 0), given
            inputs.uniforms["density_0"] = source.density
    return tuple(keys)


def is_translucent(piece: Piece) -> bool:
    """Whether a section can be partly clear. On a mesh, overlays never let anything through."""
    return piece.walk.volume is not None and any(
        one.rate < 1
        or (one.palette is not None and one.palette.lookup.image.partly_clear)
        or (isinstance(one.source, Volume) and one.source.steps.at(0).values.shape[3:] == (4,))
        for one in _overlays(piece)
    )


def _overlays(piece: Piece) -> list[_Overlay]:
    volume = piece.walk.volume
    overlays = [_Overlay(volume, volume.palette, "replace", 1.0, local=False)] if volume else []
    for overlay in piece.walk.overlays or ():
        source = overlay.source or overlay
        if volume and not isinstance(source, Volume):
            raise BadValueError(
                f"Only other volumes can be overlays on {volume}: it has no vertices."
            )
        palette = None if isinstance(source, Texture) else overlay.palette
        local = overlay.local and not volume  # There, all of them are sampled in its own space.
        memory = overlay.state_memory
        overlays.append(_Overlay(source, palette, overlay.mode, overlay.rate, local, memory))
    return overlays


def _over_time(
    piece: Piece, owner: Any, steps: Steps[Any], memory: int | None
) -> VariantFamily | None:
    if len(steps.parts) == 1:
        return None
    piece.walk.read.add("time")
    return VariantFamily((ref(owner), "time"), memory)


def _encoded(part: S, encodings: tuple[Encoding, ...]) -> S:
    track(part)  # It alone hears of edits.
    return part.encoded(encodings)


def _on_mesh(piece: Piece, overlay: Overlay, gaps: bool) -> tuple[Values, OverlayKey]:
    values, step = piece.values(overlay), overlay.steps.at(piece.walk.state.time)
    key, cut = OverlayKey("values", overlay.palette.lookup.kind), piece.walk.cut
    if piece.mesh.geometry.corners == 1:
        return values, key._replace(points=key.lookup == "labels")
    if overlay.per == "face" and cut is None:
        if (order := piece.mesh.geometry.order) is not None:
            track(values)
            values = Values.of({"values": values.values[order]})
        return values, key._replace(source="faces", quads=piece.mesh.geometry.corners == 4)
    if cut is None or overlay.per == "face":
        return values, key._replace(gaps=gaps and key.lookup != "labels")
    plain = not (gaps or overlay.palette.is_log) and key.lookup != "labels"
    if plain and step.values.dtype.kind == "f":
        return values, key
    # What cannot be interpolated beforehand, a contour's pixels work out as its faces' do.
    corners, weights = cut.barycentric()
    return Values.of({"values": step.values[corners], "weights": weights}), key._replace(cut=True)


def _span(
    palette: Palette, lookup: Lookup, spans: list[Range], encodings: tuple[Encoding, ...]
) -> tuple[float, ...]:
    if lookup.kind == "labels":
        return lookup.first_label, 1, 0, 0
    axes: list[float] = []
    for span, encoding in zip(spans, encodings, strict=True):
        low, high = map(encoding.number, span)
        axes += low, 1 / (high - low) if abs(high - low) > 1 / GAP else GAP
    return (*axes, palette.centered, 0)[:4]
