"""Fonts, and the pictures of their glyphs. HarfBuzz reads the metrics and FreeType draws."""

import hashlib
import io
import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecsgl.core import checks
from ecsgl.core.errors import BadTypeError, BadValueError, FormatError, brief
from ecsgl.core.files import PathLike, reading
from ecsgl.core.schema import declared

MAX_SIZE = 4096
as_font_size = checks.number(0, MAX_SIZE, strict=True)
_DRAWING = threading.Lock()  # FreeType keeps the size and the last glyph in the face.


class Font:
    """A TrueType or OpenType font. It never changes, and fonts of the same content are equal."""

    __slots__ = ("_characters", "_data", "_digest", "_face", "_metrics", "_shaper")

    def __init__(self, data: bytes) -> None:
        if not isinstance(data, bytes):
            raise BadTypeError(
                f"A Font is made from bytes, not {brief(data)}. Use Font.load(path)."
            )
        import freetype
        import uharfbuzz

        face = uharfbuzz.Face(data)
        try:
            self._face = freetype.Face(io.BytesIO(data))
        except freetype.FT_Exception as error:
            raise BadValueError(f"It is damaged, or is no .ttf or .otf font ({error}).") from None
        if not (face.glyph_count and self._face.is_scalable):
            raise BadValueError("It has no TrueType or OpenType outlines. Use a .ttf or .otf font.")
        self._data, self._digest = data, hashlib.sha256(data).digest()
        self._characters = frozenset(map(chr, face.unicodes))
        self._shaper = uharfbuzz.Font(face)
        line = self._shaper.get_font_extents("ltr")
        self._metrics = Metrics(
            face.upem,
            line.ascender / face.upem,
            -line.descender / face.upem,
            line.line_gap / face.upem,
        )

    @staticmethod
    def load(path: PathLike) -> "Font":
        """Read a .ttf or .otf file, or the first font of a .ttc collection."""
        with reading(path, "a font") as file:
            return Font(file.read_bytes())

    @staticmethod
    @cache
    def default() -> "Font":
        """Inter, which covers Latin, Greek, Cyrillic, arrows and common signs."""
        from importlib import resources

        file = resources.files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf"
        return Font(file.read_bytes())

    @property
    def name(self) -> str:
        """The name that the font gives itself."""
        return str((self._face.family_name or b"").decode(errors="replace"))

    @property
    def data(self) -> bytes:
        """The content of its file."""
        return self._data

    @property
    def characters(self) -> frozenset[str]:
        """The characters that it has glyphs for."""
        return self._characters

    @property
    def metrics(self) -> "Metrics":
        return self._metrics

    @property
    def shaper(self) -> Any:
        """The HarfBuzz font, which measures in `metrics.units`."""
        return self._shaper

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Font) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @property
    @declared
    def _file(self) -> bytes:
        return self._data

    def _field_values(self) -> dict[str, Any]:
        return {"_file": None} if self == Font.default() else {}

    @classmethod
    def _from_fields(cls, values: dict[str, Any]) -> "Font":
        file = checks.optional(checks.instance(bytes))("A font's file", values["_file"])
        return cls.default() if file is None else cls(file)

    def __reduce__(self) -> tuple[Any, ...]:
        return (Font.default, ()) if self == Font.default() else (Font, (self._data,))

    def __deepcopy__(self, memo: object) -> "Font":
        return self

    def __repr__(self) -> str:
        return f"<Font {self.name!r}>"


class Metrics(NamedTuple):
    """The font's units to the em, and a line's room above and below the baseline, in ems."""

    units: int
    ascent: float
    descent: float
    gap: float


class GlyphImage(NamedTuple):
    """Coverage, top row first. Its corner is `left` pixels right of the pen and `top` above it."""

    coverage: NDArray[np.uint8]
    left: int
    top: int


def glyph_image(font: Font, glyph: int, size: float) -> GlyphImage:
    """Draw a glyph with an em of `size` pixels. Unhinted, so it has one shape at every size."""
    import freetype

    face, size = font._face, as_font_size("The size of text", size)
    glyph = checks.whole(0, face.num_glyphs - 1)(f"A glyph of {font}", glyph)
    # Scaling by a matrix keeps the fractions of a pixel that some fonts would round off a size.
    whole = int(size) + 1
    scale = round(size / whole * 0x10000)
    with _DRAWING:
        try:
            face.set_pixel_sizes(0, whole)
            face.set_transform(freetype.Matrix(scale, 0, 0, scale), freetype.Vector(0, 0))
            face.load_glyph(
                glyph,
                freetype.FT_LOAD_RENDER | freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP,
            )
        except freetype.FT_Exception as error:
            raise FormatError(f"{font} is damaged: glyph {glyph} cannot be drawn.") from error
        slot = face.glyph
        bitmap = slot.bitmap
        coverage = np.zeros((bitmap.rows, bitmap.width), np.uint8)
        if coverage.size:  # `bitmap.buffer` would make a list, pixel by pixel.
            rows = np.ctypeslib.as_array(bitmap._FT_Bitmap.buffer, (bitmap.rows, bitmap.pitch))
            coverage[:] = rows[:, : bitmap.width]
        return GlyphImage(coverage, slot.bitmap_left, slot.bitmap_top)
