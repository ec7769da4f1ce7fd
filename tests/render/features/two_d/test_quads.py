"""The quad table, from which sprites, glyphs, rectangles and circles are drawn together."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from ecsgl.text.typesetting import typeset, typeset_lines
from tests.pictures import built, rgb, shown
from tests.planar import box, coverage, noise
from tests.refusal import refused
from tests.support import assert_near, unchecked


def test_any_order_is_one_draw_and_looks_as_meshes_do(make_app):
    """Inside a `Compound`, a text or a box is a mesh with a draw of its own."""
    apps = make_app(), make_app()
    for app, wrap in zip(apps, [lambda one: one, eg.Compound], strict=True):
        rng = np.random.default_rng(0)
        for n in range(6):
            texture = eg.Texture(noise(9, 7, n, channels=4), filter="nearest" if n else "linear")
            drawables = (
                eg.Text(f"A {n}", 9 + n),
                eg.Rectangle((12, 5 + n), n),
                eg.Circle(6, stroke=2),
            )
            for one in [eg.Sprite(texture), *map(wrap, drawables)]:
                place = eg.Transform(rng.uniform(-24, 24, 3), (0, 0, 20 * n), 1 + n / 5)
                app.world.spawn(one, place, eg.Tint(rng.uniform(0.3, 1, 4)))
        app.step()
    assert apps[0].stats.draw_calls == 1
    assert_near(rgb(apps[0].window), rgb(apps[1].window), 3)
    assert (apps[0].window.read("entity") != apps[1].window.read("entity")).sum() < 4


def test_an_edit_uploads_its_own_rows_and_builds_nothing(app):
    texts, boxes = [eg.Text("0123") for _ in range(400)], [eg.Rectangle(4) for _ in range(400)]
    for one in texts + boxes:
        app.world.spawn(one)
    app.step()
    texts[200].text = "3210"
    assert not built(app)
    assert 0 < app.stats.uploaded_bytes <= 4 * 32 + 48
    boxes[200].size = (60, 4)
    assert not built(app)
    assert app.stats.uploaded_bytes == 48
    assert box(shown(app.window))[::2] == (2, 62)


def test_labels_of_any_offsets_are_one_draw(app):
    for x in (-20, 0, 20):
        app.world.spawn(eg.Rectangle(4), eg.Label((x, x)))
    app.step()
    assert app.stats.draw_calls == 1
    assert (box(shown(app.window)), shown(app.window).sum()) == ((10, 10, 54, 54), 48)


def test_a_box_leaves_the_table_for_a_shader_and_comes_back(app):
    app.world.spawn(shape := eg.Rectangle(10), material := eg.Material())
    for side, material.shader in enumerate([None, eg.Shader(fragment="color.r *= 1.0;"), None]):
        for shape.size in [(2 * side + 2, 4), (4 * side + 12, 4)]:
            assert shown(app.window).sum() == 4 * shape.size.x


def test_rectangles_are_resized_in_bulk(app):
    boxes = [eg.Rectangle(2) for _ in range(3)]
    for y, one in zip((-20, 0, 20), boxes, strict=True):
        app.world.spawn(one, eg.Transform((0, y)))
    app.world.spawn(eg.Compound(boxes[0]), eg.Transform((0, -10)))
    app.step()
    with app.world.query(eg.Rectangle) as (batch,):
        batch.size = [(4, 2), (6, 2), (8, 2)]
        batch.size[:, 1] *= 2
        with refused(ValueError, "Rectangle.size"):
            batch.size = [(4, 2), (-6, 2), (8, 2)]
    assert [one.size for one in boxes] == [(4, 4), (6, 4), (8, 4)]
    assert coverage(app.window).sum() == pytest.approx(4 * (4 + 4 + 6 + 8))
    with refused(ValueError, "Rectangle.size"):
        boxes[1].size = (float("nan"), 1)


def test_lines_that_are_shaped_together_are_as_they_are_alone():
    texts, font = (
        ["AV", "A", "V", "", "3x3 ->", "17", "fi ", "é", "a\nb", "a\tb"],
        eg.Font.default(),
    )
    sizes, found = np.arange(10.0, 20), []
    for places, counts, rows, sides in typeset_lines(texts, font, sizes):
        for n, own, side in zip(places, np.split(rows, counts.cumsum()), sides, strict=False):
            alone = typeset(texts[n], (), sizes[n])
            assert own[:, 0].tolist() == [number for _, number in alone.glyphs]
            assert (own[:, 1:].tolist(), tuple(side)) == (alone.pens.tolist(), alone.size)
            found.append(n)
    assert sorted(found) == list(range(7))


def test_views_of_other_zooms_keep_their_glyphs_while_rows_are_used_again(app, make_app):
    other = app.add_window(visible=False)
    other.view.camera2d.zoom = 2
    app.world.spawn(eg.Text("Kept", 12))
    pictures = rgb(app.window), rgb(other)
    for _ in range(3):
        passing = app.world.spawn(eg.Text("." * 3000, 1))
        app.step()
        app.world.despawn(passing)
        assert_array_equal(rgb(app.window), pictures[0])
    assert_array_equal(rgb(other), pictures[1])
    assert coverage(other).sum() > 3 * coverage(app.window).sum()


def test_text_that_grows_leaves_few_glyphs_behind(app):
    unchecked(app).world.spawn(title := eg.Text("Go", 130))
    for title.size in range(130, 170):
        app.step()
    assert sum(entry.part == "image" for entry in app.cache) <= 2 + 12
    title.text = ""
    app.cache.collect()
    assert not any(entry.part == "image" for entry in app.cache)
