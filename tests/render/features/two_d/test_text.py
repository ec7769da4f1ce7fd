"""Text and colour bars, as they are drawn."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import rgb, shown
from tests.planar import box, coverage, enlarged
from tests.refusal import refused
from tests.support import assert_near, centre
from tests.text.test_typesetting import data, font  # noqa: F401


def blocks(*corners, size=(64, 64)):
    """The test font's glyph at a size of 10, in cells of 5x10 with these top left corners."""
    mask = np.zeros(size[::-1], bool)
    for x, y in corners:
        mask[y + 3 : y + 9, x + 1 : x + 4] = mask[y + 2, x + 1] = True
    return mask


def assert_white(app, mask):
    assert_array_equal(rgb(app.window), 255 * np.dstack([mask] * 3))


def test_glyphs_lie_where_kerning_wrapping_and_anchors_put_them(app, font):  # noqa: F811
    app.world.spawn(text := eg.Text("xy", 10, font=font, anchor="top_left"))
    top = 32 + (int(text.extent.y) - 10) // 2
    assert_white(app, blocks((32, top), (37, top)))
    text.text = "AV"
    assert_white(app, blocks((32, top), (35, top)))
    text.text, text.width, text.align = "xy x", 15, "right"
    assert_white(app, blocks((37, top), (42, top), (42, top + 12)))
    text.anchor, text.offset = "bottom_right", (-2, 3)
    up = int(text.extent.y) + 3
    assert_white(app, blocks((20, top - up), (25, top - up), (25, top + 12 - up)))


def test_text_is_rasterised_for_the_pixels_that_it_covers(make_app, font):  # noqa: F811
    dense, plain = make_app(pixel_ratio=2), make_app(size=(128, 128))
    dense.world.spawn(eg.Text("Sharp", 16))
    plain.world.spawn(text := eg.Text("Sharp", 32))
    assert coverage(plain.window).sum() > 300
    assert_array_equal(rgb(dense.window), rgb(plain.window))
    text.size, plain.view.camera2d.zoom = 16, 2
    assert_array_equal(rgb(plain.window), rgb(dense.window))
    text.text, text.size, text.font, text.anchor = "x", 10, font, "top_left"
    assert_white(plain, enlarged(blocks((32, 32 + (int(text.extent.y) - 10) // 2)), 2))


@pytest.mark.parametrize("space", [(), (eg.Hud("center"),)], ids=["canvas", "hud"])
@pytest.mark.parametrize("wrap", [lambda text: text, eg.Compound], ids=["alone", "compound"])
def test_scaled_text_is_text_of_that_size(make_app, font, space, wrap):  # noqa: F811
    app = make_app(size=(32, 32), pixel_ratio=2)
    text = eg.Text("x", 10, font=font, anchor="top_left", offset=(-3, 5))
    parent = app.world.spawn(above := eg.Transform(), *space)
    app.world.spawn(wrap(text), own := eg.Transform(), eg.Parent(parent))
    for own.scale, above.scale, zoom in [
        (3, 1, 1),
        (1, 2, 1),
        (5, 0.3, 1),
        (0.5, 1, 1),
        (4, 1, 0.5),
    ]:
        app.view.camera2d.zoom = 1 if space else zoom
        k = round(2 * own.scale.x * above.scale.x * app.view.camera2d.zoom)
        large = enlarged(blocks((29, 27)), k)
        assert_white(app, np.pad(large, 32)[32 * k : 32 * k + 64, 32 * k : 32 * k + 64])


@pytest.mark.parametrize("scale", [(2.7, 2.7), (-4.3, 4.3), (1, 5.2), (5.2, 1), (45, 45)])
def test_edges_are_sharp_at_any_scale(make_app, font, scale):  # noqa: F811
    app = make_app(size=(400, 400))
    app.world.spawn(eg.Text("x", 10, font=font), eg.Transform(scale=scale))
    cover = coverage(app.window)
    for line in (cover[200], cover[:, 200]):
        assert line.max() > 0.98
        assert 3 * (line * (1 - line)).sum() < 2  # The mean width of its two ramps.


def test_entities_that_share_a_text_have_their_own_scales_and_labels_none(make_app):
    shared, apart, text = make_app(), make_app(), eg.Text("R", 12)
    for x, scale in [(-20, 2), (-5, 1), (15, 3), (-20, 1), (0, 2)]:
        shared.world.spawn(text, eg.Transform((x, x), scale=scale))
        apart.world.spawn(eg.Text("R", 12 * scale), eg.Transform((x, x)))
    shared.world.spawn(text, eg.Transform(scale=4), eg.Label((20, -20)))
    apart.world.spawn(eg.Text("R", 12), eg.Label((20, -20)))
    assert_near(rgb(shared.window), rgb(apart.window))


def test_text_that_joins_a_scaled_compound_is_sharp(app, font):  # noqa: F811
    app.world.spawn(compound := eg.Compound(eg.Circle(2)), eg.Transform(scale=2))
    assert shown(app.window).any()
    compound.children = [eg.Text("x", 10, font=font, anchor="top_left")]
    assert_white(app, enlarged(blocks((16, 16), size=(32, 32)), 2))


def test_a_tween_seldom_rasterises_and_a_move_or_a_turn_never(app):
    app.world.spawn(eg.Text("Pop", 10), place := eg.Transform())
    first, rasterised = rgb(app.window), 0
    for place.scale in np.linspace(1, 2, 42):
        app.step()
        rasterised += app.stats.builds["image"] > 0
    assert rasterised == 4
    for place.scale in [2**0.25, 1.5, 3]:
        app.step()
        for turn in range(0, 360, 37):
            place.position, place.rotation = (turn / 90, 0), (0, 0, turn)
            app.step()
            assert not +app.stats.builds
    place.position, place.rotation = (0, 0), (0, 0, 0)
    for place.scale in [0, 1e-30, 1e30, 1]:
        app.step()
    assert_array_equal(rgb(app.window), first)


def test_scales_split_only_the_batches_of_nested_text(app):
    dots, text = eg.Compound(eg.Circle(2)), eg.Compound(eg.Text("a", 8))
    for scale in [1, 2, 3]:
        app.world.spawn(dots, eg.Transform(scale=scale))
    for scale in [1.05, 1.1, 2, 2]:
        app.world.spawn(text, eg.Transform(scale=scale))
    app.step()
    assert app.stats.draw_calls == 3


def test_text_is_white_and_centred_and_takes_a_tint(app):
    entity = app.world.spawn(eg.Text("H", 40), eg.Transform((0.4, 0.3)))
    left, top, right, bottom = box(shown(app.window))
    assert_near(((left + right) / 2, (top + bottom) / 2), (32, 32), 1.5)
    assert centre(app.window) == (255, 255, 255)
    app.world.add(entity, eg.Tint("orange"))
    assert centre(app.window) == (255, 165, 0)
    assert app.window.pick(32, 32).entity == entity
    assert app.window.pick(32, 22) is None


def test_a_font_file_falls_back_to_the_default_for_other_scripts(app, data, tmp_path):  # noqa: F811
    (file := tmp_path / "blocks.ttf").write_bytes(data)
    app.world.spawn(text := eg.Text("", 20))
    pictures = set()
    for text.text in "éΩЖ→":
        text.font = None
        default = coverage(app.window).sum()
        text.font = file
        assert coverage(app.window).sum() == pytest.approx(default) != 0
        pictures.add(rgb(app.window).tobytes())
    assert len(pictures) == 4
    text.text = "x"
    assert coverage(app.window).sum() == 4 * 19


def test_a_missing_glyph_is_a_box_and_one_warning(app):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        app.world.spawn(text := eg.Text("龘龘"))
        two = coverage(app.window).sum()
        text.text = "龘"
        assert 2 * coverage(app.window).sum() == pytest.approx(two) != 0
    assert ["U+9F98" in str(warning.message) for warning in caught] == [True]


def test_blank_and_huge_text(app):
    app.world.spawn(text := eg.Text("a"))
    for text.text in ["", " ", "\n"]:
        assert not shown(app.window).any()
        assert not app.window.read("entity").any()
    text.text, text.size = "I", 4000
    assert (rgb(app.window) == 255).all()


def test_new_strings_leave_the_atlas_and_the_cache_as_they_were(app):
    app.world.spawn(text := eg.Text("0123456789"), eg.Hud("top_left"))
    app.step()
    held = set()
    for number in range(1000, 1200):
        text.text = str(7 * number + 1000)[-4:]
        app.step()
        assert app.stats.builds["image"] == app.stats.builds["program"] == 0
        held.add((app.cache.atlas_bytes, app.stats.gpu_bytes, app.cache.gl_objects))
    assert len(held) <= 2


def test_bad_text_is_refused(tmp_path):
    (file := tmp_path / "notes.ttf").write_text("No font.")
    for error, match, make in [
        (ValueError, "notes.ttf.*damaged", lambda: eg.Text("a", font=file)),
        (FileNotFoundError, "absent.ttf", lambda: eg.Text("a", font=tmp_path / "absent.ttf")),
        (TypeError, "Text.text", lambda: eg.Text(42)),
        (ValueError, "Text.size", lambda: eg.Text("a", 0)),
        (ValueError, "Text.align", lambda: eg.Text("a", align="middle")),
        ((TypeError, AttributeError), "anchor", lambda: eg.Text("a", ancor="top")),
    ]:
        with refused(error, match):
            make()


def test_a_colour_bar_shows_its_palette_and_follows_it(make_app):
    app, palette = make_app(size=(200, 200)), eg.Palette(["red", "blue"], (0, 10))
    app.world.spawn(bar := eg.ColorBar(palette, (128, 10)))
    picture = rgb(app.window)
    assert box(picture[..., 0] != picture[..., 2]) == (36, 95, 164, 105)
    assert_near(picture[100, [36, 163]], [(255, 0, 0), (0, 0, 255)], 16)
    assert picture[107:].any()
    assert not picture[:95].any()
    palette.range, bar.title = (0, 500), "mm"
    assert_near(rgb(app.window)[95:105], picture[95:105])
    assert (rgb(app.window)[107:] != picture[107:]).any()
    assert shown(app.window)[:95].any()
    bar.size = (10, 128)
    assert_near(rgb(app.window)[[163, 36], 100], [(255, 0, 0), (0, 0, 255)], 16)


@pytest.mark.parametrize("size", [(100, 10), (10, 100)])
@pytest.mark.parametrize("anchor", ["bottom", "right", "top_left", "bottom_right"])
def test_a_colour_bar_at_an_edge_of_the_hud_is_whole(make_app, anchor, size):
    app = make_app(size=(200, 200))
    bar = app.world.spawn(eg.ColorBar(eg.Palette(range=(0, 500)), size, title="Strain"), eg.Hud())

    def cropped():
        left, top, right, bottom = box(shown(app.window))
        return rgb(app.window)[top:bottom, left:right], min(left, top, 200 - right, 200 - bottom)

    centred, _ = cropped()
    app.world.add(bar, eg.Hud(anchor))
    at_edge, margin = cropped()
    assert_near(at_edge, centred)
    assert 6 <= margin <= 14


def test_a_colour_bar_takes_the_range_of_data_even_if_that_is_one_value(make_app):
    app = make_app(size=(260, 64))
    app.world.spawn(bar := eg.ColorBar(eg.Palette("gray", (3, 9))))
    given = rgb(app.window)
    bar.source = overlay = eg.Overlay([3.0, 9, 4], eg.Palette("gray"))
    assert_array_equal(rgb(app.window), given)
    overlay.values = [5.0, 5, 5]
    assert (rgb(app.window)[42:] != given[42:]).any()
    with refused(TypeError, "Palette"):
        eg.ColorBar("gray")
