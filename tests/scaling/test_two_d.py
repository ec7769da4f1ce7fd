"""A frame's Python does not grow with the sprites, texts, labels and shapes that are there."""

import numpy as np

import ecsgl as eg
from tests.scaling.counting import assert_flat

TRIANGLE = np.array([(0, 0), (4, 0), (0, 4)])


def things(number):
    """One of each kind, all unlike those of any other number."""
    pixels = np.array([[(number % 256, number // 256, 9)]], np.uint8)
    return [
        (eg.Sprite(eg.Texture(pixels)),),
        (eg.Text(f"{number:04}", 8),),
        (eg.Text(f"{number:04}", 8), eg.Label((number / 100, 0))),
        (eg.Rectangle((1 + number / 100, 2)),),
        (eg.Circle(1 + number / 100), eg.Hud()),
    ]


def fill(app, count):
    for number in range(count):
        for own in things(number):
            app.world.spawn(eg.Transform((0, 0, -number / 1000)), eg.Tint("white"), *own)
    for number in range(count // 4):
        app.world.spawn(eg.Transform((0, 0, 1)), eg.Polygon(TRIANGLE + number / 100))


def test_every_change_costs_the_same_among_ten_times_as_many(make_app):
    def scene(app, count):
        world = app.world
        fill(app, count)

        def frame(number):
            own = things(4000 + number)
            entities = [world.spawn(*one) for one in own]
            app.step()
            sprite, text, label, box, circle = (one[0] for one in own)
            sprite.texture = eg.Texture(np.full((2, 2, 3), number, np.uint8))
            text.text, label.text, box.size, circle.radius = "1", "0", (9, 2), 9
            app.step()
            with world.query(eg.Transform, eg.Tint) as (t, tints):
                t.x += 0.01
                tints.color = (1, 1, 1, 0.5 + number / 10)
            with world.query(eg.Rectangle) as (boxes,):
                boxes.size += 1
            app.step()
            for entity in entities:
                world.add(entity, eg.Hidden())
            app.step()
            world.despawn(entities)
            app.step()

        return frame

    assert_flat(make_app, scene, few=56)  # Enough that both take the routes for many rows.
