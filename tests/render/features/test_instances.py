"""`Instances`: rows that are drawn as entities would be, at the cost of arrays."""

import copy
import pickle

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.gpu.draws import Draw
from tests.refusal import refused
from tests.support import assert_near, centre, face_on, levels, unchecked, unlit

ROW = [(-0.5, 0, 0), (0, 0, 0), (0.5, 0, 0)]  # At columns 16, 32 and 48.


def cards(app, positions=ROW, *more, **arrays):
    face_on(app.view)
    rows = eg.Instances(positions, **{"scales": 0.25} | arrays)
    return app.world.spawn(eg.Mesh.quad(), unlit(), rows, *more), rows


def seen(app):
    return app.window.read()[32, [16, 32, 48], :3].tolist()


@pytest.mark.parametrize("mirror", [1, -1])
def test_rows_look_and_cast_shadows_as_child_entities_do(make_app, mirror):
    rng = np.random.default_rng(0)
    positions, rotations = rng.uniform(-1.5, 1.5, (12, 3)), rng.uniform(0, 360, (12, 3))
    scales, colors = rng.uniform(0.3, 0.9, (12, 3)), rng.uniform(0.3, 1, (12, 3))
    scales[::2, 0] *= mirror

    def pictures(fill):
        app = make_app(size=(96, 96))
        app.view.look_at((2, 7, 6), (0, 1, 0))
        app.world.spawn(eg.Mesh.plane(12), eg.ClassLabel(1))
        app.world.spawn(sun := eg.DirectionalLight((-1, -3, 0), shadows=True))
        place = eg.Transform((0, 2, 0), (0, 40, 0), (1.2, 0.7, 1))
        fill(app.world, app.world.spawn(place, eg.ClassLabel(2)))
        read = {what: app.window.read(what) for what in ("color", "depth", "normal", "label")}
        sun.shadows = False
        assert (app.window.read()[..., 0] > read["color"][..., 0] + 50.0).sum() > 150
        return read

    def as_rows(world, root):
        rows = eg.Instances(positions, rotations=rotations, scales=scales, colors=colors)
        world.add(root, eg.Mesh.cube(), rows)

    def as_entities(world, root):
        places = eg.Transform.many(position=positions, rotation=rotations, scale=scales)
        world.spawn_batch(12, places, eg.Tint.many(color=colors), eg.Mesh.cube(), eg.Parent(root))

    actual, expected = pictures(as_rows), pictures(as_entities)
    for what, picture in actual.items():
        # The shadow map is fitted to other bounds, so the edges of shadows differ a little.
        tolerance, share = (4, 0.02) if what == "color" else (1e-2, 0.001)
        assert (~np.isclose(picture, expected[what], rtol=0, atol=tolerance)).mean() < share, what


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)])
def test_a_normal_map_turns_with_its_row(app, scale):
    flat = eg.Mesh.quad()
    tangents = np.tile((1.0, 0, 0, 1), (4, 1))
    mesh = eg.Mesh(
        flat.positions, flat.faces, normals=flat.normals, uvs=flat.uvs, tangents=tangents
    )
    leaning = eg.Texture(np.array([[(204, 128, 230)]], np.uint8))  # (0.6, 0, 0.8)
    rows = eg.Instances([(0, 0, 0)], rotations=(0, 0, 90), scales=scale)
    app.world.spawn(mesh, eg.Material("white", textures={"normal": leaning}), rows)
    app.world.spawn(eg.DirectionalLight((0, -0.6, -0.8)))
    face_on(app.view)
    assert_near(centre(app.window), levels(0.64 + 0.36 * scale[0]), 2)


def test_colors_read_back_as_given_and_multiply_the_tint(app):
    entity, _ = cards(app, colors=np.array([(255, 128, 0), (0, 0, 255), (9, 99, 199)], np.uint8))
    assert seen(app) == [[255, 128, 0], [0, 0, 255], [9, 99, 199]]
    assert app.stats.draw_calls == 1
    app.world.add(entity, eg.Tint("cyan"))
    assert seen(app) == [[0, 128, 0], [0, 0, 255], [0, 99, 199]]


def test_an_alpha_below_one_starts_to_blend(app):
    _, rows = cards(app, colors="white")
    assert centre(app.window) == (255, 255, 255)
    with rows.edit("colors", slice(1, 2)) as colors:
        colors[:, 3] = 0.5
    assert_near(seen(app), [[255] * 3, [188] * 3, [255] * 3])


def test_a_row_that_becomes_mirrored_takes_a_second_draw(app):
    _, rows = cards(app)
    app.step()
    with rows.edit("scales", slice(1, 2)) as scales:
        scales[:, 0] *= -1
    app.step()
    assert (seen(app), app.stats.draw_calls) == ([[255] * 3] * 3, 2)


def test_a_pick_names_the_row_and_the_face(app):
    entity, _ = cards(app, [*ROW, (np.nan, 0, 0), (0, 0.5, 1)])
    plain = app.world.spawn(eg.Transform((0, -0.5, 0), scale=0.25), eg.Mesh.quad())
    hits = [app.window.pick(x, y) for x, y in [(16, 32), (32, 32), (48, 32), (32, 16), (32, 48)]]
    assert [hit.entity for hit in hits] == [entity] * 4 + [plain]
    assert [hit.instance for hit in hits] == [0, 1, 2, 4, None]
    assert {hit.face for hit in hits} <= {0, 1}
    assert_near(hits[3].position, (1 / 64, 0.5 - 1 / 64, 1), 1e-4)
    assert app.window.pick(24, 32) is None


@pytest.mark.parametrize("name", ["positions", "rotations", "scales"])
def test_a_row_with_a_nan_is_not_drawn(app, name):
    _, rows = cards(app, rotations=(0, 0, 90))
    with rows.edit(name) as values:
        values[1, 0] = np.nan
    assert seen(app) == [[255] * 3, [0] * 3, [255] * 3]


def test_only_what_changed_is_uploaded(app):
    positions = np.full((20_000, 3), (0, 9, 0), np.float32)
    positions[0] = (0.9, 0.9, 0)  # Or they would be culled, and not uploaded at all.
    entity, rows = cards(app, positions, place := eg.Transform(), colors="red")
    app.step()

    def uploaded():
        app.step()
        return app.stats.uploaded_bytes

    with rows.edit("positions", slice(7000, 7010)) as some:
        some[:] = 0
    assert 120 <= uploaded() < 1000
    assert (centre(app.window), app.stats.draw_calls) == ((255, 0, 0), 1)
    rows.colors = "blue"
    assert 20_000 * 16 <= uploaded() < 20_000 * 16 + 1000
    assert centre(app.window) == (0, 0, 255)
    rows.update(colors="blue", positions=rows.positions.copy())
    assert (uploaded(), app.stats.draw_calls) == (0, 0)
    place.x = 0.01
    assert 0 < uploaded() < 1000
    app.world.spawn(eg.Transform((0.5, 0, 0)), eg.Mesh.quad(), unlit(), rows)
    assert uploaded() < 1000
    assert app.window.read("entity")[32, 32] == entity
    assert seen(app) == [[0, 0, 0], [0, 0, 255], [0, 0, 255]]


def test_the_number_of_rows_and_the_arrays_in_use_can_change(app):
    entity, rows = cards(app, [])
    assert not app.window.read("entity").any()
    rows.update(positions=ROW, scales=0.25, colors=["red", "lime", "blue"])
    assert seen(app) == [[255, 0, 0], [0, 255, 0], [0, 0, 255]]
    rows.update(positions=ROW[2:], scales=0.25, colors=None)
    assert seen(app) == [[0, 0, 0], [0, 0, 0], [255] * 3]
    app.world.remove(entity, eg.Instances)
    assert app.window.pick(32, 32).instance is None


def test_rows_are_not_culled_by_where_their_entity_is(app):
    _, rows = cards(app, [(-50, 0, 0)], eg.Transform((50, 0, 0)))
    app.step()
    assert (app.stats.drawn, centre(app.window)) == (1, (255, 255, 255))
    rows.positions = [(-45, 0, 0)]
    assert centre(app.window) == (0, 0, 0)
    rows.scales = 11
    assert centre(app.window) == (255, 255, 255)


def test_an_unplaced_camera_frames_all_the_rows(app):
    app.world.spawn(eg.Mesh.cube(), eg.Instances([(40, 0, 0), (46, 0, 0)], colors=["red", "blue"]))
    red, _, blue, _ = np.moveaxis(app.window.read() > 0, 2, 0)
    assert min(red.sum(), blue.sum()) > 10
    assert (red | blue).sum() == (red | blue)[1:-1, 1:-1].sum()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_is_drawn_alike_and_edited_apart(app, clone):
    entity, rows = cards(app, colors="red")
    app.step()
    app.world.add(entity, twin := clone(rows))
    rows.colors = "lime"
    assert centre(app.window) == (255, 0, 0)
    with pytest.raises(ValueError, match="read-only"):
        twin.colors[0] = 0
    twin.colors = "blue"
    assert (centre(app.window), rows.colors[0].tolist()) == ((0, 0, 255), [0, 1, 0, 1])


def test_a_volume_is_not_repeated(app):
    volume = eg.Volume(np.arange(8.0).reshape(2, 2, 2))
    with refused(ValueError, "an entity for each copy"):
        app.world.spawn(volume, eg.Instances(ROW))
    app.world.spawn(eg.Compound(volume), eg.Instances(ROW))
    with refused(ValueError, "an entity for each copy"):
        app.step()


def test_rows_of_a_sprite_are_placed_in_pixels(app):
    dot = eg.Texture(np.full((2, 2, 3), 255, np.uint8))
    app.world.spawn(eg.Sprite(dot), eg.Instances([(-16, 0), (16, 0)], colors=["red", "blue"]))
    assert seen(app) == [[255, 0, 0], [0, 0, 0], [0, 0, 255]]


def test_arrays_are_copied_in():
    rows = eg.Instances(positions := np.zeros((2, 3), np.float32))
    positions += 1
    assert not rows.positions.any()


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "positions", lambda rows: eg.Instances(np.zeros((3, 5)))),
        (ValueError, "positions", lambda rows: eg.Instances((1, 2, 3))),
        (TypeError, "positions", lambda rows: eg.Instances(None)),
        (TypeError, "positions", lambda rows: eg.Instances("here")),
        (ValueError, r"\(3, 4\)", lambda rows: rows.update(colors=np.ones((2, 4)))),
        (ValueError, "colors", lambda rows: rows.update(positions=np.ones((3, 3)), colors="rde")),
        (ValueError, "uint8|255", lambda rows: rows.update(colors=[(255, 128, 0)] * 3)),
        (ValueError, "rotations", lambda rows: rows.update(rotations=np.ones((3, 5)))),
        (ValueError, "together.*update", lambda rows: setattr(rows, "positions", ROW[:2])),
        (TypeError, "colors", lambda rows: rows.update(color="red")),
        (AttributeError, "positions", lambda rows: setattr(rows, "position", ROW)),
        (ValueError, "no colors.*ssign", lambda rows: rows.edit("colors")),
        (ValueError, "positions", lambda rows: rows.edit("position")),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(error, words, call):
    rows = eg.Instances(ROW, scales=2)
    with refused(error, words):
        call(rows)
    assert_near(rows.positions, ROW, 0)
    assert (rows.colors, rows.rotations) == (None, None)


def test_an_edit_that_outlasts_its_array_is_refused():
    rows = eg.Instances(ROW)
    with refused(ValueError, "changed shape"), rows.edit("positions") as positions:
        positions += 1
        rows.positions = ROW[:2]
    assert_near(rows.positions, ROW[:2], 0)


@pytest.mark.parametrize("count", [3, 70_000])
def test_rows_out_of_view_cost_nothing_until_one_comes_into_it(app, count):
    _, rows = cards(app, np.full((count, 3), (0, 9, 0), np.float32))
    app.step()
    rows.positions = rows.positions + np.float32(1)
    app.step()
    assert (app.stats.draw_calls, app.stats.uploaded_bytes) == (0, 0)
    with rows.edit("positions", slice(1, 2)) as stray:  # No sample has this row.
        stray[:] = ROW[0]
    assert seen(app) == [[255] * 3, [0] * 3, [0] * 3]


def test_a_row_that_is_scaled_into_view_is_drawn(app):
    _, rows = cards(app, [(0, 9, 0)])
    assert not any(map(any, seen(app)))
    rows.scales = 20
    assert all(map(all, seen(app)))


def test_a_row_that_is_parked_far_away_clips_no_other(app):
    if not app.window._frame.device.precise_depth:
        pytest.skip("Fixed-point depths cannot span so much.")
    app.view.look_at((0, 0, 2))
    app.world.spawn(eg.Mesh.quad(), unlit(), eg.Instances(np.float32([(0, 0, 0), (0, 0, -1e9)])))
    assert seen(app)[1] == [255] * 3


def test_the_level_of_detail_goes_by_one_copy_and_not_by_their_spread(app):
    face_on(app.view)
    lod = eg.Lod((eg.Mesh.quad(), 200), (eg.Mesh.quad(0.25), 0))
    app.world.spawn(lod, unlit(), eg.Instances([(0, 0, 0), (50, 0, 0)]))
    assert np.count_nonzero(app.window.read("entity")) == 64


def test_rows_that_move_keep_their_draw(app, monkeypatch):
    _, rows = cards(unchecked(app), ROW[:1])
    app.step()
    monkeypatch.delattr(Draw, "__init__")
    rows.positions = ROW[2:]
    assert seen(app) == [[0] * 3, [0] * 3, [255] * 3]


def test_rows_can_all_go_while_others_are_drawn(app):
    (_, rows), _ = cards(app, ROW[:1]), cards(app, ROW[2:])
    app.step()
    rows.update(positions=[], scales=None)
    assert seen(app) == [[0] * 3, [0] * 3, [255] * 3]
