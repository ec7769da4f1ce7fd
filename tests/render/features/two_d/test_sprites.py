"""Sprites, and the atlas that holds their images."""

import copy
import pickle

import esper
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ecsgl as eg
from tests.pictures import BLUE, LIME, RED, WHITE, built, rgb, shown
from tests.planar import box, enlarged, noise, over, pasted, solid
from tests.refusal import refused
from tests.support import assert_near, centre, decode, levels

IMAGE = noise(12, 8)
CELLS = [IMAGE[y : y + 4, x : x + 4] for y in (0, 4) for x in (0, 4, 8)]


def spawn(app, image=IMAGE, *components, **fields):
    sprite = eg.Sprite(eg.Texture(image, filter="nearest"), **fields)
    app.world.spawn(sprite, *components)
    return sprite


def assert_shows(app, image, left=None, top=None):
    """Centred in a 64x64 window, unless a place is given."""
    left = 32 - image.shape[1] // 2 if left is None else left
    top = 32 - image.shape[0] // 2 if top is None else top
    assert_array_equal(rgb(app.window), pasted((image, left, top)))


@pytest.mark.parametrize("samples", [1, 4])
def test_an_unscaled_sprite_reads_back_as_its_exact_pixels(make_app, samples):
    app = make_app(samples=samples)
    sprite = spawn(app)
    for window in [(64, 64), (33, 21), (32, 21)]:
        for size in [(12, 8), (7, 5), (1, 1), (6, 9)]:
            app.window.size, sprite.texture = window, eg.Texture(image := noise(*size))
            left, top, right, bottom = box(shown(app.window))
            assert_array_equal(rgb(app.window)[top:bottom, left:right], image)
            assert_near((left + right, top + bottom), window, 2)


def test_a_sprite_of_odd_size_is_sharp_wherever_it_is_and_never_steps_back(app):
    app.world.spawn(eg.Sprite(eg.Texture(image := noise(7, 5))), place := eg.Transform((0, 0.5)))
    for place.x, left in [(0, 28), (0.25, 29), (0.5, 29), (0.75, 29), (1, 29), (1.5, 30)]:
        assert_shows(app, image, left, 29)


def test_at_a_pixel_ratio_of_2_the_capture_is_whole_and_the_centre_is_picked(make_app):
    app = make_app(size=(400, 300), pixel_ratio=2)
    spawn(app, back := noise(400, 300))
    middle = app.world.spawn(eg.Sprite(eg.Texture(solid(RED, 4, 4))), eg.Transform((0, 0, 1)))
    back[148:152, 198:202] = RED
    assert_array_equal(rgb(app.window), enlarged(back, 2))
    clicks = []
    app.world.on(eg.Clicked, lambda click: clicks.append(click.hit.entity))
    app.input.move(200, 150)
    app.input.press("mouse_left")
    app.input.release("mouse_left")
    app.step()
    assert clicks == [middle]


def test_flips_turns_and_sizes(app):
    sprite = spawn(app, IMAGE, place := eg.Transform())
    for sprite.flip_x, sprite.flip_y in [(True, False), (False, True), (True, True)]:
        assert_shows(app, IMAGE[:: -1 if sprite.flip_y else 1, :: -1 if sprite.flip_x else 1])
    sprite.flip_x = sprite.flip_y = False
    place.rotate_z(90)
    assert_shows(app, np.rot90(IMAGE))
    place.rotation, place.scale = (0, 0, 0), (-2, 2, 1)
    assert_shows(app, enlarged(IMAGE[:, ::-1], 2))
    place.scale = 1
    for sprite.size in [(36, 24), (36, 0), (0, 24)]:
        assert_shows(app, enlarged(IMAGE, 3))


def test_the_anchor_is_the_point_that_lies_at_the_entity(app):
    sprite = spawn(app, IMAGE, eg.Transform((5, 10)))
    corners = {"top_left": (37, 22), "bottom": (31, 14), "right": (25, 18), (0.25, 2): (34, 30)}
    for sprite.anchor, corner in corners.items():
        assert_shows(app, IMAGE, *corner)


def test_a_region_and_the_frames_of_a_sheet(app):
    sprite = spawn(app, region=(2, 1, 6, 4))
    assert_shows(app, IMAGE[1:5, 2:8])
    sprite.region = (8, 2, 100, 100)
    assert_shows(app, IMAGE[2:, 8:])
    sprite.region = (50, 50, 4, 4)
    assert not shown(app.window).any()
    sprite.region, sprite.sheet = None, (3, 2)
    for sprite.frame in [0, 2, 4, 7, -1]:
        assert_shows(app, CELLS[sprite.frame % 6])
    sprite.region, sprite.sheet, sprite.frame = (4, 4, 8, 4), (2, 1), 1
    assert_shows(app, CELLS[5])


def test_a_flipbook_loops_or_stops_and_uploads_no_image(app):
    spawn(app, IMAGE, book := eg.Flipbook(first=1, count=3, fps=10), sheet=(3, 2))
    assert_shows(app, CELLS[1])
    for frame in [2, 3, 1, 2]:
        app.step(0.1)
        assert app.stats.uploaded_bytes <= 48
        assert not +app.stats.builds
        assert_shows(app, CELLS[frame])
    app.step(0.01)
    assert app.stats.draw_calls == app.stats.uploaded_bytes == 0
    book.loop, book.count = False, 0
    app.step(10)
    assert_shows(app, CELLS[5])


def test_every_field_is_written_in_bulk(app):
    textures = [eg.Texture(noise(12, 8, seed), filter="nearest") for seed in range(3)]
    a, b, c = (texture.pixels for texture in textures)
    places = eg.Transform.many(position=[(-32, 32), (-32, 12), (0, 0)])
    app.world.spawn_batch(3, places, eg.Sprite.many(textures, anchor="top_left"))
    assert_array_equal(rgb(app.window), pasted((a, 0, 0), (b, 0, 20), (c, 32, 32)))
    with app.world.query(eg.Sprite) as (sprites,):
        sprites.texture = sprites.texture[::-1]
        sprites.flip_x, sprites.flip_y = [True, False, False], [False, True, False]
        sprites.sheet[2], sprites.frame[2], sprites.size[2] = (3, 2), 4, (8, 8)
        sprites.region[1], sprites.anchor[1] = (0, 0, 5, 5), (0, 0)
    expected = (c[:, ::-1], 0, 0), (b[4::-1, :5], 0, 15), (enlarged(a[4:, 4:8], 2), 32, 32)
    assert_array_equal(rgb(app.window), pasted(*expected))
    with app.world.query(eg.Sprite) as (sprites,):
        sprites.texture = eg.Texture(solid(RED, 12, 8))
    assert shown(app.window, RED).sum() == 96 + 25 + 64


def test_20000_sprites_of_50_images_are_one_draw_call(make_app):
    app, rng = make_app(size=(200, 100)), np.random.default_rng(0)
    colors, which = noise(50, 1)[0], rng.integers(0, 50, (100, 200))
    textures = np.array([eg.Texture(solid(color, 1, 1)) for color in colors])
    x, y = np.meshgrid(np.arange(200) - 99.5, 49.5 - np.arange(100))
    places = np.column_stack([x.ravel(), y.ravel(), rng.normal(size=20_000)])
    sprites = eg.Sprite.many(textures[which.ravel()])
    app.world.spawn_batch(20_000, eg.Transform.many(position=places), sprites)
    app.step()
    assert (app.stats.draw_calls, app.stats.drawn) == (1, 20_000)
    assert_array_equal(rgb(app.window), colors[which])
    app.step()
    assert app.stats.draw_calls == app.stats.uploaded_bytes == 0


def test_higher_z_is_in_front_whatever_its_size_and_ties_go_by_entity(app):
    app.world.despawn(app.world.spawn_batch(3, eg.Transform()))  # Slots are then out of order.
    red, lime, blue = places = [eg.Transform() for _ in range(3)]
    spawn(app, solid(RED), red)
    app.world.spawn(eg.Rectangle(8), eg.Tint("lime"), lime)
    spawn(app, solid(BLUE), blue)
    for depths, front in [
        ((0, 0, 0), BLUE),
        ((1, 1, 0), LIME),
        ((1e-9, 0, 0), RED),
        ((-1e30, -1e29, -1e31), LIME),
        ((1e9 + 1, 1e9, 1e9), RED),
        ((1e9, 1e9 + 1, 1e9), LIME),  # The same in 32 bits.
        ((0, 0, 3e38), BLUE),
    ]:
        for place, z in zip(places, depths, strict=True):
            place.z = z
        assert centre(app.window) == front


def test_a_tint_multiplies_and_alpha_blends_in_linear_light(app):
    spawn(app, back := noise(64, 64))
    spawn(app, front := noise(64, 64, 1, channels=4), tint := eg.Tint("white"))
    assert_near(rgb(app.window), over(front, back), 2)
    tint.color = (1, 0, 1, 0.5)
    assert_near(rgb(app.window), over(front * (1, 0, 1, 0.5), back), 2)


def test_a_soft_white_sprite_over_white_has_no_dark_rim(make_app):
    app = make_app(background="white")
    alpha = (255 * (1.5 - np.hypot(*np.indices((16, 16)) - 7.5) / 4)).clip(0, 255).astype(np.uint8)
    image = np.dstack([np.where(alpha > 0, 255, 0)] * 3 + [alpha]).astype(np.uint8)
    app.world.spawn(eg.Sprite(eg.Texture(image)), place := eg.Transform((0.3, 0.4), (0, 0, 20)))
    for place.scale in [0.4, 1, 3.3]:
        assert rgb(app.window).min() >= 254
        assert app.window.read("entity").any()


def test_a_crisp_sprite_shows_the_same_texels_wherever_it_lies_in_the_atlas(make_app):
    app = make_app(size=(400, 400))
    spawn(app, noise(60, 60), eg.Transform((0, 0, 1), (0, 0, 25), 6.1))
    alone = app.window.read()
    spawn(app, np.zeros((1000, 1000, 4), np.uint8))  # It is packed first.
    assert_array_equal(app.window.read(), alone)


def test_neighbours_in_a_sheet_and_in_the_atlas_never_bleed(app):
    sheet, magenta = solid((255, 0, 255), 24, 24), eg.Texture(solid((255, 0, 255), 24, 24))
    sheet[8:16, 8:16] = LIME
    app.world.spawn(eg.Sprite(magenta), eg.Transform((0, 0, -1), scale=9))
    textures = [eg.Texture(sheet), eg.Texture(solid(LIME, 24, 24))] * 450
    places = eg.Transform.many(position=8 * (np.indices((30, 30)).reshape(2, -1).T - 15))
    app.world.spawn_batch(900, places, eg.Sprite.many(textures, sheet=(3, 3), frame=4))
    for zoom in [0.37, 1, 1.37]:
        for pan in [0.3, 0.5]:
            app.view.camera2d = eg.Camera2D((pan / zoom, pan / zoom), zoom)
            assert shown(app.window, LIME).all(), (zoom, pan)


def test_a_shrunken_sprite_is_the_average_of_its_pixels(app):
    stripes = np.zeros((96, 96), np.uint8)
    stripes[:, ::4] = 255
    app.world.spawn(eg.Sprite(eg.Texture(stripes), (12, 12)))
    assert_near(rgb(app.window)[27:37, 27:37], levels(0.25), 12)


def _scale(app, entity):
    app.world.get(entity, eg.Transform).scale = (1 / 8, 1)


def _size(app, entity):
    app.world.get(entity, eg.Sprite).size = (12, 96)


def _zoom(app, entity):
    app.view.camera2d.zoom = 1 / 8


def _parent(app, entity):
    app.world.add(
        entity, eg.Parent(app.world.spawn(eg.Transform(rotation=(0, 0, 90), scale=(1 / 8, 1))))
    )


@pytest.mark.parametrize("shrink", [_scale, _size, _zoom, _parent])
def test_a_sprite_is_averaged_from_the_moment_that_anything_shrinks_it(app, shrink):
    stripes = np.zeros((96, 96), np.uint8)
    stripes[:, ::4] = 255
    entity = app.world.spawn(eg.Sprite(eg.Texture(stripes)), eg.Transform())
    assert_shows(app, np.dstack([stripes[16:80, 16:80]] * 3))
    shrink(app, entity)
    assert_near(rgb(app.window)[27:37, 27:37], levels(0.25), 12)


def test_shrinking_a_sprite_compiles_nothing(app):
    app.world.spawn(eg.Sprite(eg.Texture(IMAGE)), place := eg.Transform(scale=3))
    app.step()
    place.scale = 0.2
    assert "program" not in built(app)


def test_an_edit_uploads_its_pixels_and_a_new_size_shows(app):
    texture = spawn(app, np.zeros_like(IMAGE)).texture
    texture.pixels = IMAGE  # From now on, it shares no cell with its equals.
    app.step()
    with texture.edit(np.s_[2:4, 3:6]) as pixels:
        pixels[...] = 255
    assert built(app) == {"image": 1}
    assert app.stats.uploaded_bytes == 2 * 3 * 8
    assert_shows(app, texture.pixels)
    texture.pixels = noise(20, 30)
    assert_shows(app, noise(20, 30))


def test_the_atlas_grows_is_reclaimed_and_is_counted_by_the_cache(app):
    spawn(app)
    app.step()
    small, held = app.cache.atlas_bytes, app.stats.gpu_bytes
    textures = [eg.Texture(noise(1000, 700, seed)) for seed in range(7)]
    places = eg.Transform.many(position=[(4 * i - 32, 32) for i in range(7)])
    sprites = eg.Sprite.many(textures, region=(996, 696, 4, 4), anchor="top_left")
    crowd = app.world.spawn_batch(7, places, sprites)
    corners = [(texture.pixels[-4:, -4:], 4 * i, 0) for i, texture in enumerate(textures)]
    assert_array_equal(rgb(app.window), pasted((IMAGE, 26, 28), *corners))
    assert app.cache.atlas_bytes > 8 * 2048**2  # More than one page.
    assert app.stats.gpu_bytes == held + 7 * 1000 * 700 * 8
    app.world.despawn(crowd)
    app.cache.budget = held
    app.step()
    assert (app.cache.atlas_bytes, app.stats.gpu_bytes) == (small, held)
    app.window.background = "#000001"  # It is drawn again, from its new place.
    assert_array_equal(rgb(app.window)[28:36, 26:38], IMAGE)


def test_the_room_of_images_that_have_gone_is_used_again(app):
    spawn(app, IMAGE, eg.Transform((0, 0, 1)))
    passing, sizes = spawn(app), set()
    for seed in range(60):
        passing.texture = eg.Texture(image := noise(64, 64, seed))
        assert_array_equal(rgb(app.window), pasted((image, 0, 0), (IMAGE, 26, 28)))
        sizes.add(app.cache.atlas_bytes)
    assert sizes == {8 * 256**2}


def test_an_image_too_big_for_the_atlas_still_draws(app):
    sprite = spawn(app, image := noise(3000, 64))
    assert_near(rgb(app.window), image[:, 1468:1532])
    assert app.cache.atlas_bytes == 0
    sprite.region, sprite.flip_x = (2990, 4, 10, 6), True
    assert_shows(app, image[4:10, :-11:-1])
    sprite.texture.pixels, sprite.region, sprite.flip_x = IMAGE, None, False
    assert_shows(app, IMAGE)


def test_a_sprite_shows_the_picture_of_another_view(app):
    source = app.add_window((12, 8), visible=False).view
    source.camera2d.position = (500, 0)
    far = spawn(app, IMAGE, eg.Transform((500, 0)))
    app.world.spawn(eg.Sprite(source.texture))
    assert_shows(app, IMAGE)
    far.flip_y = True
    assert_shows(app, IMAGE[::-1])
    source.window.size = (6, 4)
    assert_shows(app, IMAGE[::-1][2:6, 3:9])


@pytest.mark.parametrize("change", ["texture", "filter"])
def test_a_window_that_missed_a_change_and_its_undoing_is_not_stale(app, change):
    other, sprite = app.add_window(visible=False), spawn(app, size=(24, 16))
    expected = pasted((enlarged(IMAGE, 2), 20, 24))
    assert_array_equal(rgb(other), expected)
    owner, value = (
        (sprite, eg.Texture(~IMAGE)) if change == "texture" else (sprite.texture, "linear")
    )
    before = getattr(owner, change)
    setattr(owner, change, value)
    app.step()
    setattr(owner, change, before)
    app.view.camera2d.position = (900, 0)
    app.step()
    other.background = "#00000001"
    assert_array_equal(rgb(other), expected)


def test_a_material_and_a_shader_apply_to_a_sprite(app):
    shader = eg.Shader(
        uniforms={"shift": 0.0}, vertex="position.x += shift;", fragment="color.rgb = color.gbr;"
    )
    spawn(app, IMAGE, material := eg.Material("yellow", shader=shader))
    material.uniforms["shift"] = 10
    assert_shows(app, (IMAGE * (1, 1, 0))[..., [1, 2, 0]], left=36)
    spawn(app, solid(BLUE, 64, 64), eg.Material(alpha_mode="additive"))
    assert shown(app.window, BLUE).sum() == 64 * 64 - 96
    assert_array_equal(rgb(app.window)[28:36, 36:48, 0], IMAGE[..., 1])


def test_a_mesh_of_2d_positions_takes_textures_attributes_and_a_shader(app):
    corners, uvs = [(-6, 4), (6, 4), (6, -4), (-6, -4)], [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh = eg.Mesh(corners, [(0, 1, 2, 3)], uvs=uvs, attributes={"heat": [0.0, 1, 1, 0]})
    entity = app.world.spawn(mesh, eg.Texture(IMAGE, filter="nearest"))
    assert_shows(app, IMAGE)
    shader = eg.Shader(attributes={"heat": "float"}, fragment="color.rgb *= heat;")
    app.world.add(entity, eg.Material(shader=shader))
    heat = (np.arange(12)[:, None] + 0.5) / 12
    assert_near(rgb(app.window)[28:36, 26:38], levels(decode(IMAGE / 255) * heat))


def test_a_sprite_is_picked_by_its_opaque_pixels(app):
    image = solid((*WHITE, 255), 12, 8)
    image[..., 3] = np.where(IMAGE[..., 0] > 128, 200, 60)
    back = app.world.spawn(eg.Sprite(eg.Texture(solid(RED, 64, 64))))
    front = app.world.spawn(eg.Sprite(eg.Texture(image)), eg.Transform((0, 0, 3)))
    expected = np.full((64, 64), back)
    expected[28:36, 26:38][image[..., 3] == 200] = front
    assert_array_equal(app.window.read("entity"), expected)
    y, x = np.argwhere(expected == front)[0]
    hit = app.window.pick(x, y)
    assert (hit.entity, hit.depth) == (front, 0)
    assert_near(hit.position, (x - 31.5, 31.5 - y, 3), 1e-6)


def test_what_is_out_of_view_is_culled_until_it_reaches_in(app):
    sprite = spawn(app, solid(RED), eg.Transform((100, 0)))
    app.step()
    assert (app.stats.drawn, app.stats.culled) == (0, 1)
    sprite.size = (140, 2)
    assert box(shown(app.window)) == (62, 31, 64, 33)


def test_plain_esper_calls_add_replace_and_remove_a_sprite(app):
    entity = esper.create_entity(eg.Sprite(eg.Texture(IMAGE)))
    assert_shows(app, IMAGE)
    esper.add_component(entity, second := eg.Sprite(texture := eg.Texture(CELLS[1]), flip_x=True))
    assert_shows(app, CELLS[1][:, ::-1])
    assert esper.remove_component(entity, eg.Sprite) is second
    assert not shown(app.window).any()
    assert second.texture is texture
    esper.create_entity(second)
    assert_shows(app, CELLS[1][:, ::-1])


def test_a_world_of_2d_things_pickles(app, make_app):
    sprite = spawn(app, IMAGE, eg.Flipbook(time=0.1), sheet=(3, 2))
    app.world.spawn_batch(2, eg.Transform.many(position=[(-20, 0), (20, 0)]), copy.copy(sprite))
    app.world.spawn(eg.Text("Hi"), eg.Hud("top"))
    app.world.spawn(eg.Circle(5), eg.Transform((0, -20)))
    app.world.spawn(eg.TileMap([[0, 3]], sprite.texture, 4), eg.Transform((20, -20)))
    picture, world = rgb(app.window), pickle.loads(pickle.dumps(app.world))
    assert_array_equal(picture[30:34, [*range(10, 14), *range(30, 34)]], IMAGE[:4, :8])
    with make_app(world) as other:
        assert_array_equal(rgb(other.window), picture)
    assert len({id(sprite.texture) for _, (sprite,) in world.query(eg.Sprite)}) == 1
    world.close()


def test_a_row_of_nan_hides_only_its_own_sprite(app):
    spawn(app)
    for _ in range(2):
        spawn(app, IMAGE, eg.Transform((20, 0)))
    with app.world.query(eg.Sprite) as (sprites,):
        sprites.anchor[1], sprites.region[2] = np.nan, np.nan
    assert_shows(app, IMAGE)


def test_bad_sprites_are_refused_and_change_nothing(app):
    texture, world = (sprite := spawn(app)).texture, app.world
    for error, match, make in [
        (TypeError, "Sprite.texture.*Texture", lambda: eg.Sprite("ship.png")),
        (TypeError, "Sprite.texture.*Texture", lambda: eg.Sprite.many("ship.png")),
        (TypeError, "Sprite.texture.*Texture", lambda: setattr(sprite, "texture", IMAGE)),
        (TypeError, "flip_x", lambda: eg.Sprite(texture, flipx=True)),
        (ValueError, "Sprite.size", lambda: setattr(sprite, "size", (-1, 4))),
        (ValueError, "Sprite.sheet", lambda: setattr(sprite, "sheet", (0, 1))),
        (ValueError, "Sprite.sheet", lambda: setattr(sprite, "sheet", (2.5, 1))),
        (ValueError, "top_left", lambda: setattr(sprite, "anchor", "topleft")),
        (ValueError, "2 .* 3", lambda: world.spawn_batch(3, eg.Sprite.many([texture] * 2))),
        (ValueError, "Parent", lambda: world.spawn(eg.Sprite(texture), eg.Text("a"))),
        (ValueError, "Parent", lambda: world.spawn_batch(2, eg.Sprite.many(texture), eg.Circle(9))),
    ]:
        with refused(error, match):
            make()
    assert_shows(app, IMAGE)


@pytest.mark.parametrize(
    ("fields", "extent"),
    [({"region": (4, 2, 0, 0)}, (12, 6)), ({"sheet": (2, 1), "size": (4, 0)}, (4, 4))],
)
def test_extent_is_what_is_drawn(fields, extent):
    with eg.App(size=(32, 32), headless=True, background="black") as app:
        sprite = eg.Sprite(eg.Texture(np.full((8, 16, 4), 255, np.uint8)), **fields)
        app.world.spawn(sprite)
        lit = app.window.read()[..., 0] > 0
        assert sprite.extent == extent == (lit.any(axis=0).sum(), lit.any(axis=1).sum())
