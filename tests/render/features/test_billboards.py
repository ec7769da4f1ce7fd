"""Billboards, labels that the scene hides, and the edges of flat faces."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.scaling.counting import assert_flat
from tests.support import assert_near, centre, face_on, levels, unlit

EYES = (0, 0, 5), (5, 0, 0), (0, 0, -5), (-3, 4, 0), (0, 5, 0)


def size_of(mask):
    return mask.any(axis=0).sum(), mask.any(axis=1).sum()


def one_particle(**settings):
    emitter = eg.Emitter(0, **{"speed": 0, "lifetime": 9} | settings)
    emitter.burst(1)
    return emitter


@pytest.mark.parametrize("kind", ["entity", "instances", "particles"])
def test_it_faces_every_view_at_its_own_scale(app, kind):
    rows = {"instances": [eg.Instances([(0, 0, 0)], rotations=(0, 70, 0))]}
    rows |= {"entity": [], "particles": [one_particle()]}
    pose = eg.Transform(rotation=(20, 80, 10), scale=(-1, 0.5, 1))
    card = app.world.spawn(pose, eg.Mesh.quad(), unlit("red"), eg.Billboard(), *rows[kind])
    face_on(app.view)
    app.step(0.1)
    for eye in EYES:
        app.view.look_at(eye, (0, 0, 0))
        assert (app.window.read("entity") == card).sum() == 32 * 16
        assert size_of(app.window.read()[..., 0] == 255) == (32, 16)
        assert app.window.pick(46, 26).entity == card
    assert eg.raycast(app.world, (5, 0, 0), (-1, 0, 0)) is None


def test_each_of_many_sensors_sees_it_face_on_in_one_draw(app):
    card = app.world.spawn(eg.Mesh.quad(), unlit(), eg.Billboard())
    sensors = app.add_sensors(8, size=(16, 16))
    for turn, view in enumerate(sensors.views):
        face_on(view)
        view.look_at((5 * np.sin(turn), turn - 4, 5 * np.cos(turn)), (0, 0, 0))
    before = app.stats.draw_calls
    assert ((sensors.read("entity") == card).sum(axis=(1, 2)) == 64).all()
    assert app.stats.draw_calls - before == 1


@pytest.mark.parametrize("up", ["y", "z"])
def test_an_upright_one_turns_only_about_the_worlds_up(make_app, up):
    app = make_app(up=up)
    app.world.spawn(eg.Mesh.quad(), unlit(), eg.Billboard(upright=True))
    face_on(app.view)
    app.view.look_at((-3, 0, 3 * 3**0.5) if up == "z" else (-3, 3 * 3**0.5, 0), (0, 0, 0))
    assert size_of(app.window.read("entity") != 0) == (32, 16)  # The cosine of 60 degrees.


def test_it_is_not_culled_while_it_reaches_into_the_view(app):
    mesh = eg.Mesh.quad()
    mesh.positions = np.add(mesh.positions, (5, 0, 0))
    app.world.spawn(eg.Transform((-5, 0, 0), (0, 180, 0)), mesh, unlit(), eg.Billboard())
    face_on(app.view)
    assert centre(app.window) == (255, 255, 255)


def test_it_casts_its_whole_shadow_and_none_on_itself(app):
    app.world.spawn(eg.Mesh.plane(20), eg.Material())
    card = app.world.spawn(eg.Transform((0, 2, 0)), eg.Mesh.quad(2), eg.Billboard(upright=True))
    app.world.spawn(eg.DirectionalLight(direction=(-1, -1, 0), shadows=True, shadow_size=256))
    face_on(app.view, height=8)
    app.view.look_at((0, 9, 1e-3), (0, 0, 0))
    dark = (app.window.read()[..., 0] < 60) & (app.window.read("entity") != card)
    assert_near(size_of(dark), (16, 16), 1)
    app.view.look_at((5, 2, 5), (0, 2, 0))
    shades = app.window.read()[app.window.read("entity") == card][:, 0]
    assert shades.min() == shades.max() > 100


@pytest.mark.parametrize("mode", ["additive", "oit"])
def test_particles_fade_where_they_meet_a_surface(app, mode):
    app.world.spawn(wall := eg.Transform(), eg.Mesh.quad(1), unlit("black"))
    puff = app.world.spawn(eg.Mesh.quad(4), unlit(alpha_mode=mode), eg.Billboard(), one_particle())
    face_on(app.view)
    app.step(0.1)
    for gap, share in ((0.25, 5 / 32), (0.5, 0.5), (1.5, 1)):
        wall.z = -gap
        assert_near(centre(app.window), levels(share), 1.5)
        assert app.window.read()[2, 2, 0] == 255  # Over the background.
    wall.z = -0.25
    app.world.add(puff, eg.Billboard(softness=0))
    assert centre(app.window) == (255, 255, 255)


def test_particles_spin_on_the_screen_and_aligned_ones_are_streaks(app):
    streak = eg.Mesh.quad((0.25, 1)), unlit(), eg.Billboard()
    face_on(app.view)
    app.view.look_at((5, 0, 0), (0, 0, 0))
    spun = app.world.spawn(*streak, one_particle(angle=15, spin=30))
    app.step(61 / 60)
    picture = app.window.read("entity")
    assert picture[24, 24] == picture[39, 39] == spun != picture[24, 39]  # Anticlockwise, by 45.
    app.world.despawn(spun)
    flying = one_particle(align=True, speed=0.01, direction=(1, 1, -1), spread=0)
    aligned = app.world.spawn(*streak, flying)
    app.step(0.1)
    picture = app.window.read("entity")
    assert picture[24, 39] == picture[39, 24] == aligned != picture[24, 24]


def test_a_sheet_plays_once_in_a_life_or_loops_from_a_random_frame(app):
    shades = np.array([[40, 80, 120], [160, 200, 240]], np.uint8)
    card = eg.Mesh.quad(), eg.Texture(shades, filter="nearest"), unlit(), eg.Billboard()
    face_on(app.view)
    app.world.spawn(*card, one_particle(lifetime=0.6, sheet=(3, 2)))
    app.step(0.05)
    for shade in shades.ravel():
        assert set(app.window.read()[20:44, 20:44, 0].ravel()) == {shade}
        app.step(0.1)
    app.world.spawn(*card, looping := one_particle(sheet=(3, 2), fps=10))
    seen = [(app.step(0.1), centre(app.window)[0] // 40)[1] for _ in range(8)]
    assert (np.diff(seen) % 6 == 1).all()
    looping.radius = 1
    looping.burst(60)
    app.step(0.1)
    assert set(app.window.read()[..., 0].ravel()) >= set(shades.ravel())


def test_particles_are_right_with_no_step_after_a_spawn_a_move_or_a_restore(app):
    shades = np.array([[40, 80, 120], [160, 200, 240]], np.uint8)
    card = eg.Mesh.quad(), eg.Texture(shades, filter="nearest"), unlit(), eg.Billboard()
    face_on(app.view)
    app.world.spawn(*card, pose := eg.Transform(), one_particle(lifetime=0.6, sheet=(3, 2)))
    assert not app.window.read()[..., 0].any()
    app.step(0.15)
    before, snapshot = app.window.read(), app.world.snapshot()
    assert set(before[20:44, 20:44, 0].ravel()) == {80}
    pose.x = 0.5
    assert (app.window.read() == before).all()  # Once born, they stay behind.
    app.step(0.2)
    app.world.restore(snapshot)
    assert (app.window.read() == before).all()
    for _, (emitter,) in app.world.query(eg.Emitter):
        emitter.colors = ["blue", "blue"]
    assert list(centre(app.window)) == [0, 0, 80]


@pytest.mark.parametrize(("alpha", "hides"), [(0.4, False), (0.6, True)])
def test_only_thick_smoke_hides_an_object_from_masks_and_depth(app, alpha, hides):
    face_on(app.view)
    card = app.world.spawn(eg.Mesh.quad(0.5), unlit(), eg.ClassLabel(1))
    smoke = eg.Mesh.quad(), unlit(), eg.Billboard(), one_particle(color=("gray", alpha))
    smoke = app.world.spawn(eg.Transform((0, 0, 1)), eg.ClassLabel(2), *smoke)
    app.step(0.05)
    assert list(app.window.read("entity")[32, [32, 19]]) == [smoke if hides else card, smoke]
    assert list(app.window.read("label")[32, [32, 19]]) == ([2, 2] if hides else [1, 0])
    assert_near(app.window.read("depth")[32, 32], 5 - hides, 1e-4)
    assert [one.label for one in app.window.annotations()] == [2 if hides else 1]


def test_a_puff_is_white_and_clear_at_the_edge_of_each_frame():
    frames = eg.Texture.puff(sheet=(3, 2), side=32).pixels.reshape(2, 32, 3, 32, 4)
    assert (frames[..., :3] == 255).all()
    assert frames[:, [0, -1], :, :, 3].max() == frames[:, :, :, [0, -1], 3].max() == 0
    assert (frames[..., 3].max(axis=(1, 3)) > 128).all()
    assert (frames[0, :, 0] != frames[0, :, 1]).any()


def test_what_is_2d_is_refused(app):
    for shape in (eg.Text("a"), eg.Sprite(eg.Texture([[1]]))):
        with refused(ValueError, "Mesh.quad.*Label"):
            app.world.spawn(shape, eg.Billboard())


def test_a_frame_costs_the_same_among_more_billboards_torches_and_labels(make_app):
    def scene(app, count):
        card = eg.Mesh.quad(), unlit(alpha_mode="additive"), eg.Billboard()
        flames = eg.Emitter(60, lifetime=0.1, colors=["red", "blue"], spin=9, sheet=2)
        app.world.spawn_batch(count, eg.Transform(), *card, flames)
        app.world.spawn_batch(count, eg.Transform(), eg.Mesh.quad(), eg.Billboard(upright=True))
        app.world.spawn_batch(count, eg.Transform(), eg.Circle(1), eg.Label(occluded=True))
        app.step(0.2)
        return lambda number: (app.view.look_at((number, 2, 30), (0, 0, 0)), app.step(1 / 60))

    assert_flat(lambda: make_app(size=(8, 8)), scene, few=20)


@pytest.mark.parametrize("effects", [[], [eg.ToneMap()]])
def test_the_scene_hides_a_label_as_a_whole(app, effects):
    app.view.viewport, app.view.effects = (0.5, 0, 0.5, 0.5), effects
    app.view.look_at((0, 0, 9), (0, 0, 0))
    owner = app.world.spawn(eg.Mesh.cube(), unlit("black"))
    app.world.spawn(wall := eg.Transform((9, 0, 3)), eg.Mesh.quad(2), unlit("black"))
    label = app.world.spawn(eg.Parent(owner), eg.Rectangle((30, 4)), eg.Label(occluded=True))
    for x, shown in ((9, 120), (0, 0), (1.9, 120), (0, 0)):
        wall.x = x
        assert (app.window.read()[..., 0] == 255).sum() == shown
        assert (app.window.read("entity") == label).sum() == shown
        assert (app.window.read(refine=2)[..., 0] == 255).sum() == shown
    assert "behind entity" in app.explain(label)
    wall.x = 9
    assert app.window.pick(35, 16).entity == label


def test_a_label_fades_with_distance_and_so_does_a_health_bar(app):
    label = app.world.spawn(eg.Rectangle((8, 8)), eg.Label(fade=(10, 20)))
    for distance, share in ((5, 1), (17.5, 0.25), (21, 0)):
        app.view.look_at((0, 0, distance), (0, 0, 0))
        assert_near(centre(app.window), levels(share))
    assert "faded" in app.explain(label)
    app.world.despawn(label)
    bar = app.world.spawn(eg.ProgressBar(1), eg.Label(fade=(10, 20)))
    app.step()
    assert centre(app.window) == (0, 0, 0)
    app.world.add(bar, eg.Label())
    app.step()
    assert centre(app.window) != (0, 0, 0)


def test_edges_leave_out_the_diagonals_of_flat_faces_until_they_fold(app):
    face_on(app.view)
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 0.75
    faces = np.array([(0, 1, 2), (2, 3, 0)])
    for mesh in (eg.Mesh(corners, faces), eg.Mesh(corners[faces.ravel()], [(0, 1, 2), (3, 4, 5)])):
        card = app.world.spawn(mesh, unlit("black", edges="white", line_width=3))
        assert centre(app.window) == (0, 0, 0)
        assert app.window.read()[32, 8, 0] == 255
        with mesh.edit("positions") as positions:
            positions[1, 2] = 0.05
        assert centre(app.window) == (255, 255, 255)
        app.world.despawn(card)
    app.world.spawn(eg.Mesh.cylinder(0.9), unlit("black", edges="white"))
    app.view.look_at((0, 5, 0), (0, 0, 0))
    assert not app.window.read()[16:48, 16:48, 0].any()
