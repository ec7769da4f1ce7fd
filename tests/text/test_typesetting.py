"""Most tests use a font of plain blocks, whose measures at a size of 10 are whole pixels."""

import io
import pickle

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from ecsgl.core.errors import EcsglError
from ecsgl.text import text_runs
from ecsgl.text.fonts import Font, glyph_image
from ecsgl.text.typesetting import MAX_LENGTH, typeset
from tests.support import run_python

GLYPHS = "? AVfixyאבג12.\u0301ﬁ()-!%水。「」\u3000\xa0ภาษไทยبت😀🏽\u1100\u1161"
FEATURES = """
markClass g14 <anchor 0 0> @ABOVE;
feature liga { sub g4 g5 by g15; } liga;
feature kern { pos g2 g3 -200; } kern;
feature mark { pos base g6 <anchor 200 700> mark @ABOVE; } mark;
"""


@pytest.fixture(scope="module")
def data():
    names = [".notdef", *(f"g{i}" for i in range(1, len(GLYPHS)))]
    pen = TTGlyphPen(None)
    pen.moveTo((100, -100))  # A block, with its top right corner cut out.
    for corner in ((100, 600), (200, 600), (200, 500), (400, 500), (400, -100)):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict(zip(map(ord, GLYPHS[1:]), names[1:], strict=True)))
    builder.setupGlyf(dict.fromkeys(names, pen.glyph()) | {"g1": TTGlyphPen(None).glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (500, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200, lineGap=200)
    builder.setupNameTable({"familyName": "Blocks", "styleName": "Regular"})
    builder.setupPost()
    builder.addOpenTypeFeatures(FEATURES)
    builder.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def font(data):
    return Font(data)


def lines(font, text, **options):
    """What is seen on each line, from left to right."""
    block = typeset(text, (font,), 10, **options)
    seen = [""] * round((block.size[1] + 2) / 12)
    for (_, glyph), (_, y) in zip(block.glyphs, block.pens, strict=True):
        seen[int(y // 12)] += GLYPHS[glyph]
    return seen


def test_fonts_of_one_content_are_equal_and_survive_pickling(font, data, tmp_path):
    (tmp_path / "é.ttf").write_bytes(data)
    assert len({font, Font.load(tmp_path / "é.ttf"), pickle.loads(pickle.dumps(font))}) == 1
    assert pickle.loads(pickle.dumps(Font.default())) is Font.default() != font
    with pytest.raises(AttributeError):
        font.name = "other"


@pytest.mark.parametrize("length", [None, 0, 5, 300])
def test_a_missing_or_damaged_font_is_named(data, tmp_path, length):
    if length is not None:
        (tmp_path / "a.ttf").write_bytes(data[:length])
    with pytest.raises(EcsglError, match=r"a\.ttf.*(no such file|damaged|outlines)"):
        Font.load(tmp_path / "a.ttf")


def test_the_default_font_covers_three_alphabets_and_arrows():
    assert Font.default().characters >= set("AzéłßΑωάАяїё←↑→↓↔±≤°µ€")  # noqa: RUF001


def test_a_glyph_is_drawn_upright_and_placed_from_the_pen(font):
    coverage, left, top = glyph_image(font, 2, 10)
    assert (left, top, coverage.dtype) == (1, 6, np.uint8)
    np.testing.assert_allclose(coverage, [[255, 0, 0]] + [[255] * 3] * 6, atol=4)
    assert glyph_image(font, 2, 20.5).coverage.sum() / 255 == pytest.approx(19 * 2.05**2, rel=0.01)
    assert not glyph_image(font, 1, 10).coverage.any()


def test_kerning_ligatures_and_marks_follow_the_font(font):
    block = typeset("AVfix\u0301", (font,), 10)
    assert "".join(GLYPHS[glyph] for _, glyph in block.glyphs) == "AVﬁx\u0301"
    np.testing.assert_allclose(block.pens, [(0, 8), (3, 8), (8, 8), (13, 8), (15, 1)])
    assert block.size == pytest.approx((18, 10))


@pytest.mark.parametrize(("align", "share"), [("left", 0), ("center", 0.5), ("right", 1)])
@pytest.mark.parametrize("width", [None, 50])
def test_lines_are_aligned_and_spaced_in_the_block(font, align, share, width):
    block = typeset("xy\r\nx", (font,), 10, width=width, align=align, line_spacing=2)
    spare = (width or 10) - 10
    expected = [(spare * share, 8), (spare * share + 5, 8), ((spare + 5) * share, 32)]
    np.testing.assert_allclose(block.pens, expected)
    assert block.size == pytest.approx((width or 10, 34))


def test_a_tab_goes_to_the_next_stop(font):
    pens = typeset("x\ty\t\tx", (font,), 10).pens
    np.testing.assert_allclose(pens[:, 0], [0, 20, 60])


@pytest.mark.parametrize(
    ("text", "width", "expected"),
    [
        ("", None, [""]),
        ("", 5, [""]),
        ("x\n\ny\n", 20, ["x", "", "y", ""]),
        ("xx yy xx", 25, ["xx yy", "xx"]),
        ("xx   yy", 15, ["xx", "yy"]),
        ("x yyyyyyy x", 15, ["x", "yyy", "yyy", "y x"]),
        ("  xxx", 20, ["  xx", "x"]),
        ("x\ty", 20, ["x", "y"]),
        ("x\u0301fiy", 1, ["x\u0301", "ﬁ", "y"]),
        ("x אב גא y", None, ["x אג בא y"]),
        ("אב xy 12 ג.", None, [".ג xy 12 בא"]),
        ("אב 1.2 ג", None, ["ג 1.2 בא"]),
        ("אב גא בג", 25, ["אג בא", "גב"]),
        # Line breaking.
        ("x 水水水水", 20, ["x 水水", "水水"]),
        ("水水水。水", 15, ["水水", "水。水"]),
        ("水水「水」水", 15, ["水水", "「水」", "水"]),
        ("水水\u3000水", 10, ["水水", "水"]),
        ("😀😀 xx-yy", 30, ["😀😀 xx-", "yy"]),
        ("x yy !", 25, ["x", "yy !"]),
        ("x y\xa0y", 20, ["x", "y\xa0y"]),
        ("xx\u200byy", 15, ["xx", "yy"]),
        ("ภาษาไทย", 30, ["ภาษา", "ไทย"]),
        ("xx\xadyy", 15, ["xx-", "yy"]),
        ("x yy\xadxx", 20, ["x", "yy xx"]),  # An unseen character is a space of no width.
        ("😀🏽\u1100\u1161x", 5, ["😀🏽", "\u1100\u1161", "x"]),
        # Direction. A bracket that reads from right to left is mirrored.
        ("אב xy (y)", None, ["xy (y) בא"]),
        ("x אב (ג) y", None, ["x (ג) בא y"]),
        ("x אב (ג)", None, ["x (ג) בא"]),
        ("😀 אב (xy).", None, [".(xy) בא 😀"]),
        ("بت 1-2 12%", None, ["%12 2-1 تب"]),
        ("x \u2067א y 1 ב\u2069!", None, ["x  ב y 1 א !"]),
        ("x א\tב", None, ["x אב"]),
    ],
)
def test_lines_break_and_read_in_order(font, text, width, expected):
    assert lines(font, text, width=width) == expected


def test_tab_stops_count_from_the_right_in_text_that_reads_from_there(font):
    block = typeset("א\tבג", (font,), 10)
    np.testing.assert_allclose(block.pens[:, 0], [0, 5, 25])


def test_runs_part_where_the_script_changes_and_nowhere_else():
    runs = text_runs.find_runs("1. aªb, Ωµ! Жy", (Font.default(),))
    expected = [(0, "Latn"), (8, "Grek"), (12, "Cyrl"), (13, "Latn")]
    assert [(run.start, run.style.script) for run in runs] == expected


def test_a_character_takes_the_first_font_that_has_it(font):
    default = Font.default()
    assert [used for used, _ in typeset("xΩא", (font,), 10).glyphs] == [font, default, font]
    assert [used for used, _ in typeset("xא", (default, font), 10).glyphs] == [default, font]


def test_the_default_font_shows_what_was_typed():
    assert typeset("3x3->", (), 10).glyphs == [typeset(c, (), 10).glyphs[0] for c in "3x3->"]
    assert typeset("e\u0301", (), 10).glyphs == typeset("é", (), 10).glyphs
    assert typeset("\ufeffa\u200d\ufe0f", (), 10).size == typeset("a", (), 10).size


def test_a_character_that_no_font_has_is_a_box_and_warns_once(font, monkeypatch):
    monkeypatch.setattr(text_runs, "_reported", set())
    with pytest.warns(UserWarning, match=r"U\+6F22") as caught:
        block = typeset("漢漢", (font,), 20)
    assert len(caught) == 1
    assert typeset("漢", (), 20).glyphs * 2 == block.glyphs == [(Font.default(), 0)] * 2
    assert glyph_image(Font.default(), 0, 20).coverage.sum() > 20 * 255


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "x" * (MAX_LENGTH + 1)}, "limit is 100,000"),
        ({"text": 3}, "must be a str"),
        ({"size": float("nan")}, "size"),
        ({"width": 0}, "width"),
        ({"align": "centre"}, "'center'"),
        ({"fonts": ("a.ttf",)}, "Font"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(EcsglError, match=message):
        typeset(**{"text": "x", "fonts": (), "size": 10} | options)


def test_importing_loads_no_font_library():
    modules = run_python("-c", "import ecsgl.text.typesetting, sys; print(*sys.modules)").stdout
    assert "ecsgl.text.fonts" in modules
    assert not {"bidi", "freetype", "icu4py", "uharfbuzz"} & set(modules.split())
