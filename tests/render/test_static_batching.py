"""Small meshes and textures that all differ are drawn in one call, and look as they do apart."""

from unittest.mock import patch

import numpy as np
import pytest

import ecsgl as eg
from ecsgl.render.batching import static_batching
from tests.support import assert_near, device_of, face_on, unlit

SIDE = 8
COUNT = SIDE * SIDE
ROWS = ("drawlist", "material")  # Builds that take no entry in the cache.


def place(index, side=SIDE, **fields):
    """In a grid that fills `face_on(view, side)`, row by row from the top left."""
    row, column = divmod(index, side)
    return eg.Transform((column - side / 2 + 0.5, side / 2 - 0.5 - row, 0), **fields)


def color(index):
    return 40 + index % 200, 30 + index // 200 * 50, 200


def tiles(app, side=SIDE):
    """Squares, each with a mesh and a plain texture of its own."""
    face_on(app.view, side)
    return [
        app.world.spawn(
            place(i, side),
            eg.Mesh.quad(0.8 + i / 4000),
            eg.Texture(np.full((8, 8, 3), color(i), np.uint8)),
            unlit(),
        )
        for i in range(side * side)
    ]


def shown(window):
    """The colour in the middle of each cell."""
    return list(map(tuple, window.read()[4::8, 4::8, :3].reshape(-1, 3).tolist()))


def merged(app):
    return [entry for entry in app.cache if entry.part == "merged"]


def work(app):
    app.step()
    builds = {part: n for part, n in app.stats.builds.items() if n and part not in ROWS}
    return app.stats.draw_calls, builds


def lump(rng, **arrays):
    """Of any number of vertices, so that some take several blocks."""
    ball = eg.Mesh.sphere(segments=int(rng.integers(4, 9)))
    arrays = {name: make(len(ball.positions)) for name, make in arrays.items()}
    return eg.Mesh(ball.positions * rng.uniform(0.6, 1, 3), ball.faces, uvs=ball.uvs, **arrays)


def noise(rng, shape=(32, 16, 3), **options):
    return eg.Texture(rng.integers(0, 256, shape, np.uint8), **options)


def any_pixels(rng, i):
    pixels = rng.random([(4, 4), (4, 4, 3)][i % 2])
    return eg.Texture([pixels, (pixels * 65535).astype("u2")][i // 2 % 2], filter="nearest")


LOOKS = {
    "lit and tinted": lambda rng, i: [
        lump(rng),
        eg.Material(rng.random(3)),
        eg.Tint(rng.random(3)),
    ],
    "mipmapped": lambda rng, i: [lump(rng), noise(rng)],
    "of any pixel type": lambda rng, i: [lump(rng), any_pixels(rng, i), unlit()],
    "mirrored": lambda rng, i: [lump(rng), place(i, scale=(-1, 1, 1))],
    "of one mesh": lambda rng, i: [eg.Mesh.cube(0.7), noise(rng), unlit()],
    "of quads": lambda rng, i: [eg.Mesh(rng.random((8, 3)) - 0.5, [(0, 1, 2, 3), (4, 5, 6, 7)])],
    "coloured by vertex": lambda rng, i: [
        lump(rng, colors=lambda n: rng.random((n, 3)) if i % 2 else np.full((n, 4), 255, "u1")),
        unlit(),
    ],
    "masked and tiled": lambda rng, i: [
        lump(rng),
        noise(rng, (4, 4, 4)),
        unlit(alpha_mode="mask", mappings={"color": eg.UVMapping(scale=1 + i % 3)}),
    ],
}


def pictures(app, look, *, shadows=False):
    rng = np.random.default_rng(0)
    face_on(app.view, SIDE)
    for i in range(COUNT):
        app.world.add(app.world.spawn(place(i)), *LOOKS[look](rng, i))
    if shadows:
        app.world.spawn(eg.Transform((0, 0, -1)), eg.Mesh.quad(SIDE), eg.Material(flat=True))
        app.world.spawn(eg.DirectionalLight((0.4, -0.3, -1), shadows=True, shadow_size=256))
    calls, _ = work(app)
    return calls, app.window.read(), app.window.read("entity"), app.window.read("depth")


@pytest.mark.parametrize(
    ("look", "shadows"),
    [*((look, False) for look in LOOKS), ("mirrored", True), ("masked and tiled", True)],
)
def test_merged_meshes_are_one_call_and_look_as_they_do_apart(make_app, look, shadows):
    with patch.object(static_batching, "FEWEST", 2):  # A sun's several maps each see a few.
        calls, colors, *rest = pictures(make_app(), look, shadows=shadows)
    with patch.object(static_batching, "FEWEST", 10**6):
        many, expected, *others = pictures(make_app(), look, shadows=shadows)
    assert calls <= (8 if shadows else 1) < COUNT <= many
    assert len(np.unique(expected.reshape(-1, 4), axis=0)) > COUNT
    assert_near(colors, expected)
    np.testing.assert_allclose(rest, others, rtol=1e-6)


def test_an_edit_rebuilds_its_own_part_alone_and_shows(app):
    entities, expected = tiles(app), [color(i) for i in range(COUNT)]
    assert (work(app)[0], shown(app.window)) == (1, expected)
    with app.world.get(entities[5], eg.Texture).edit() as pixels:
        pixels[:] = expected[5] = (1, 2, 3)
    assert (work(app), shown(app.window)) == ((2, {"image": 1}), expected)
    assert app.stats.uploaded_bytes < 2000
    with app.world.get(entities[9], eg.Mesh).edit("positions") as positions:
        positions[:, 0] = positions[:, 0] / 4 - 0.3
    expected[9] = (0, 0, 0)
    assert (work(app), shown(app.window)) == ((3, {"geometry": 1}), expected)
    assert app.stats.uploaded_bytes < 2000


def test_moving_and_tinting_keep_the_one_call_and_build_nothing(app):
    first, second, *_ = tiles(app)
    app.step()
    app.world.get(first, eg.Transform).x += 1
    app.world.get(second, eg.Transform).x -= 1
    app.world.add(first, eg.Tint("red"))
    assert work(app) == (1, {})
    assert shown(app.window)[:3] == [color(1), (color(0)[0], 0, 0), color(2)]


def test_the_despawned_leave_and_those_who_take_their_slots_are_themselves(app):
    entities, expected = tiles(app), [color(i) for i in range(COUNT)]
    app.step()
    kept = [app.world.get(entities[3], cls) for cls in (eg.Mesh, eg.Texture, eg.Material)]
    for index in (0, 3, 4, COUNT - 1):
        app.world.despawn(entities[index])
        expected[index] = (0, 0, 0)
    assert (work(app), shown(app.window)) == ((1, {}), expected)
    newcomer, expected[0] = app.world.spawn(place(0), *kept), color(3)
    assert (work(app), shown(app.window)) == ((1, {}), expected)
    assert app.window.pick(4, 4).entity == newcomer


def test_more_textures_than_an_array_holds_are_not_merged_again_for_each_change(make_app):
    app = make_app(size=(160, 160))
    entities = tiles(app, side=20)
    app.step()
    app.world.despawn(entities[0])
    assert shown(app.window) == [(0, 0, 0), *map(color, range(1, 400))]
    app.world.despawn(entities[1])
    app.step()
    assert app.stats.uploaded_bytes < 10_000


def test_views_share_one_copy_which_the_cache_counts(app):
    tiles(app)
    other = app.add_window((64, 64))
    face_on(other.view, SIDE)
    assert (work(app)[0], shown(other)) == (2, shown(app.window))
    (entry,) = merged(app)
    vertices, indices, texels = 4 * 4 * (3 + 3 + 2 + 1), 6 * 4, 8 * 8 * 4 * 4 / 3
    assert entry.size == pytest.approx(COUNT * (vertices + indices + texels), abs=COUNT)
    assert app.stats.gpu_bytes == sum(entry.size for entry in app.cache)
    other.close()
    assert [entry.users for entry in merged(app)] == [1]


@pytest.mark.parametrize("budget", [0, 24_000, 48_000, 2**20])
def test_the_copy_never_takes_the_cache_over_its_budget(make_app, budget):
    """Four vertices take a whole block, so the copy is many times the size of the meshes."""
    app = make_app(gpu_budget=budget)
    for entity in tiles(app):
        app.world.remove(entity, eg.Texture)
    app.step()
    assert shown(app.window) == [(255, 255, 255)] * COUNT
    assert not merged(app) or app.stats.gpu_bytes <= budget
    assert merged(app) or budget < 2**20


@pytest.mark.parametrize("windows", [1, 2])
def test_a_lowered_budget_frees_the_copy(app, windows):
    entities = tiles(app)
    for _ in range(windows - 1):
        face_on(app.add_window((64, 64)).view, SIDE)
    app.step()
    app.cache.budget = app.stats.gpu_bytes - 1
    app.step()
    assert (merged(app), app.stats.gpu_bytes <= app.cache.budget) == ([], True)
    app.world.despawn(entities[0])
    assert shown(app.window) == [(0, 0, 0), *map(color, range(1, COUNT))]


@pytest.mark.parametrize("ending", ["despawn", "despawn undrawn", "minimise", "close"])
def test_no_gl_object_is_left(app, ending):
    window = app.add_window((64, 64))
    entities = tiles(app)
    face_on(window.view, SIDE)
    app.step()
    assert merged(app)
    if ending == "close":
        window.close()
        app.view.close()
    elif ending == "minimise":
        window.minimized = app.window.minimized = True
    else:
        app.world.despawn(entities)
    app.step(render=ending != "despawn undrawn")
    app.cache.collect()
    assert app.cache.entries() == []
    device = device_of(app)
    app.close()
    assert device.objects == 0
