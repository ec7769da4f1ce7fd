"""An image too large for an app's device is refused where it would join that app's world."""

import pickle

import esper
import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused
from tests.support import centre, device_of, face_on, unlit


@pytest.fixture
def row(app):
    return np.zeros((1, device_of(app).limits.flat + 1), np.uint8)


def too_large():
    return refused(RuntimeError, r"is \d+x1(x1)?, but .* allows at most")


def grey():
    return eg.Texture([[128]])


def mapped(texture):
    return unlit(textures={"color": texture})


HOLDERS = [
    lambda texture: texture,
    mapped,
    lambda texture: eg.MaterialTable([mapped(texture)]),
    lambda texture: pickle.loads(pickle.dumps(mapped(texture))),
    lambda texture: eg.Overlays(eg.Overlay(texture)),
    lambda texture: eg.Compound(eg.Painted(eg.Mesh.quad(), texture=texture)),
    lambda texture: eg.TileMap([[0]], texture, 1),
    eg.Environment,
    eg.Sprite,
]


def test_whatever_holds_it_is_not_spawned_or_added(app, row):
    entity, solid = app.world.spawn(), np.zeros((device_of(app).limits.solid + 1, 1, 1))
    held = [hold(eg.Texture(row)) for hold in HOLDERS]
    for component in [*held, eg.Volume(solid), eg.TileMap(row, grey(), 1)]:
        with too_large():
            app.world.spawn(component)
        with too_large():
            app.world.spawn_batch(2, component)
        with too_large():
            app.world.add(entity, component)
        assert not app.world.has(entity, type(component))
    assert list(app.world) == [entity]


def test_a_texture_in_use_cannot_grow_past_the_limit_until_it_is_let_go(app, row):
    for hold in HOLDERS[:3] + HOLDERS[4:]:
        entity = app.world.spawn(hold(texture := grey()))
        with too_large():
            texture.pixels = row
        assert texture.size == (1, 1)
        app.world.despawn(entity)
        texture.pixels = row


def test_an_assignment_that_would_bring_one_in_changes_nothing(app, row):
    large, small = eg.Texture(row), grey()
    volume, tiles = eg.Volume(np.zeros((1, 1, 1))), eg.TileMap([[0]], small, 1)
    material, sprite = unlit(), eg.Sprite(small)
    for component in (volume, tiles, eg.MaterialTable([material]), sprite, eg.Sprite(small)):
        app.world.spawn(component)
    with app.world.query(eg.Sprite) as (sprites,):
        for owner, name, value in [
            (volume, "voxels", row.T[..., None]),
            (tiles, "indices", row),
            (material, "textures", {"color": large}),
            (sprite, "texture", large),
            (sprites, "texture", [grey(), large]),
        ]:
            with too_large():
                setattr(owner, name, value)
        assert sprites.texture == (small, small)
    assert (volume.shape, tiles.shape, dict(material.textures)) == ((1, 1, 1), (1, 1), {})


def test_a_world_has_no_limit_without_an_app(make_app, row, world):
    make_app(world).close()
    assert world.spawn(eg.Texture(row)) in world


def test_one_that_comes_through_plain_esper_names_its_entity_until_it_is_mended(app, row):
    face_on(app.view)
    app.world.spawn(eg.Mesh.quad(), eg.Material())
    for hold in (eg.Sprite, eg.Environment, lambda texture: eg.TileMap([[0]], texture, 1)):
        entity = esper.create_entity(hold(texture := eg.Texture(row)))
        for _ in range(2):
            with refused(RuntimeError, rf"(?s)at most.*entity {entity}\."):
                app.step()
        texture.pixels = np.full((4, 4), 255)
        assert min(centre(app.window)) > 128
        app.world.despawn(entity)
