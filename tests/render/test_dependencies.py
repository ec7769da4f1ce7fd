"""Changes that only one dependency, or one notification, carries to the picture."""

from functools import partial

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.core.signals import Derived, RowSignal, Signal
from ecsgl.gpu.resources.images import FlatImage
from ecsgl.systems.checking import StaleError
from tests.pictures import BLACK, BLUE, LIME, RED, WHITE, facing, rgb, shown, square
from tests.support import assert_near, centre, face_on, levels, unchecked, unlit


@pytest.fixture
def app(app):
    """Unchecked, since a second renderer would upload what the first had missed."""
    return unchecked(app)


def test_despawning_one_user_of_a_shared_light_dims_the_scene(app):
    facing(app, eg.Mesh.quad(), eg.Material("white"))
    light = eg.DirectionalLight((0, 0, -1), intensity=0.25)
    entities = [app.world.spawn(light) for _ in range(3)]
    for count in (3, 2, 1):
        assert_near(centre(app.window), levels(count / 4))
        app.world.despawn(entities.pop(0))


def test_a_point_that_is_off_screen_grows_into_view(app):
    facing(app, eg.Mesh([(1.5, 0, 0)]), material := unlit(point_size=2))
    assert not shown(app.window).any()
    material.point_size = 48  # Its centre is 16 pixels past the edge.
    assert shown(app.window)[32].nonzero()[0].tolist() == list(range(56, 64))


def test_a_sprite_that_is_respawned_at_equal_z_comes_out_on_top(app):
    def sprite(color):
        return app.world.spawn(eg.Sprite(white), eg.Tint(color))

    white = eg.Texture(np.ones((8, 8, 3)))
    entities = [sprite("red"), sprite("blue")]
    for color in (BLUE, RED, BLUE):  # Each takes the slot that it had.
        assert centre(app.window) == color
        app.world.despawn(entities.pop(0))
        entities.append(sprite("red" if color == BLUE else "blue"))


def test_an_edit_reaches_a_view_that_found_the_texture_already_uploaded(app):
    texture = eg.Texture(np.zeros((300, 300, 3), np.uint8))
    windows = [app.window, app.add_window(size=(8, 8))]
    for size, (window, layer) in enumerate(zip(windows, "ab", strict=True), 1):
        face_on(window.view)
        window.view.layers = layer
        app.world.spawn(eg.Mesh.quad(size), unlit(), texture, eg.Layers(layer))
    for color in (RED, LIME, BLUE):
        texture.pixels = np.full((300, 300, 3), color, np.uint8)
        assert list(map(centre, windows)) == [color] * 2


def test_a_batch_keys_number_may_pass_to_another_between_two_pictures(app):
    entity = facing(app, eg.Mesh.quad(1), unlit())
    assert np.array_equal(shown(app.window), square(0.5))
    app.world.despawn(entity)
    app.add_window(size=(8, 8)).read()
    app.world.spawn(eg.Mesh.quad(0.5), unlit())
    assert np.array_equal(shown(app.window), square(0.25))


def test_a_view_shows_the_first_entity_of_its_layer(app):
    app.view.layers = "a"
    facing(app, eg.Mesh.quad(), unlit("red"), eg.Layers("b"))
    assert centre(app.window) == BLACK
    app.world.spawn(eg.Mesh.quad(), unlit("lime"), eg.Layers("a", "c"))
    assert centre(app.window) == LIME


def test_a_shader_that_reaches_further_brings_its_entity_into_view(app):
    facing(app, eg.Transform((5, 0, 0)), eg.Mesh.quad(), material := unlit())
    assert centre(app.window) == BLACK
    material.shader = eg.Shader(vertex="position.x -= 5.0;", reach=5)
    assert centre(app.window) == WHITE


def test_a_drawable_that_comes_to_read_the_plane_gets_it_in_its_own_space(app):
    class Marker(eg.Drawable):
        depends_on = ("plane",)

        def build(self, state):
            quad = eg.Mesh.quad(0.5)
            return eg.Mesh(quad.positions + np.array(state.plane.point), quad.faces)

    app.view.state = eg.ViewState(plane=((0, 0, 0), (1, 0, 0)))
    facing(app, eg.Transform((0.5, 0, 0)), compound := eg.Compound(eg.Mesh.quad(0.5)), unlit())
    assert np.array_equal(shown(app.window), square(0.25, 0.5))
    compound.children = [Marker()]
    assert np.array_equal(shown(app.window), square(0.25))


def test_a_static_batch_that_is_freed_is_drawn_no_more(app):
    for index in range(40):
        facing(app, eg.Mesh.quad(1 + index / 4000), material := unlit())
    app.step()
    assert app.stats.draw_calls == 1
    app.cache.budget = 1
    app.step()
    material.color = "lime"
    app.step()
    assert app.stats.draw_calls == 40


def test_a_window_is_drawn_after_it_was_minimised(app):
    facing(app, eg.Mesh.quad(), material := unlit("red"))
    app.step()
    app.window.minimized, material.color = True, "lime"
    app.step()
    app.window.minimized = False
    assert centre(app.window) == LIME


def test_text_that_is_scaled_in_place_is_as_sharp_as_new_text(app, make_app):
    app.world.spawn(place := eg.Transform(), eg.Text("a"))
    app.step()
    place.scale = 3
    (fresh := make_app()).world.spawn(eg.Transform(scale=3), eg.Text("a"))
    assert np.array_equal(rgb(app.window), rgb(fresh.window))


def test_a_pass_may_change_what_it_declares(app):
    shader = eg.Shader(fragment="color = vec4(1);")

    class Fill(eg.Pass):
        reads, writes = (), ("unread",)

        def draw(self, frame):
            frame.shade(shader, frame.write(self.writes[0]))

    app.view.effects = [fill := Fill()]
    assert centre(app.window) == BLACK
    fill.writes = ("color",)
    assert centre(app.window) == WHITE


def test_each_way_of_reading_the_render_world_is_a_dependency_by_itself(app):
    mesh, fog = eg.Mesh.quad(), eg.Fog()
    entity = facing(app, place := eg.Transform(), mesh, fog)
    app.step()
    scene = app._display.frame.scene
    slots = np.array([slot := scene.store.slot_of[entity]])
    for read, edit in [
        (lambda: scene.bounds.unbounded(slots), lambda: setattr(place, "x", 1)),
        (lambda: scene.bounds.unforeseen(slots), lambda: setattr(place, "x", 2)),
        (lambda: scene.matrix.bases[slots], lambda: place.rotate_x(9)),
        (lambda: scene.component("fog", slot), lambda: setattr(fog, "start", 1)),
    ]:
        (reader := Derived(read)).get()
        edit()
        app.step()
        assert reader.stale


def test_a_copy_on_the_gpu_is_a_dependency_even_if_it_was_up_to_date(app):
    texture, resources = eg.Texture(np.zeros((300, 300, 3), np.uint8)), app._display.frame.resources
    part, make = texture.batch_key.image, partial(FlatImage, resources.device, "color")
    readers = [Derived(lambda: resources.mirror(part, "color", make)) for _ in range(2)]
    for reader in readers:
        reader.get()
    texture.pixels = np.ones((300, 300, 3), np.uint8)
    assert [reader.stale for reader in readers] == [True, True]


def test_a_remembered_fact_is_a_dependency_on_its_part():
    mesh = eg.Mesh(np.zeros((30_000, 3)))  # Too large to be shared, so it is edited in place.
    part = mesh.geometry
    assert part.bounds.max() == 0
    (highest := Derived(lambda: part.bounds.max())).get()
    mesh.positions = np.ones((30_000, 3))
    assert highest.get() == 1


@pytest.mark.parametrize("what", ["color", "entity"])
@pytest.mark.parametrize(("cls", "cut"), [(RowSignal, "notify_rows"), (Signal, "notify")])
def test_the_checking_mode_raises_when_a_link_is_cut(make_app, monkeypatch, cls, cut, what):
    app = make_app()
    monkeypatch.setattr(cls, cut, lambda *_: None)
    facing(app, place := eg.Transform(), eg.Mesh.quad())
    app.window.read(what)
    if cls is RowSignal:
        place.x = 0.5
    else:
        app.view.camera.height = 4
    with pytest.raises(StaleError, match="is stale"):
        app.window.read(what)
