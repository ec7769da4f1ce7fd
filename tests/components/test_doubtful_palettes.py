"""A bare dict of whole keys is refused whenever it comes to look like stops."""

import numpy as np
import pytest

import ecsgl as eg
from tests.refusal import refused

KEYS, HALVES, WHOLE = {0: "red", 1: "blue"}, np.full((2, 2, 2), 0.5), np.ones((2, 2, 2))


def halve(asset):
    with asset.edit() as values:
        values[:] = 0.5


def shown(volume):
    return volume, eg.Overlay(volume, KEYS)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: eg.Volume(HALVES), lambda one: setattr(one, "palette", KEYS)),
        (lambda: eg.Volume(HALVES), lambda one: setattr(one.palette, "colors", KEYS)),
        (lambda: eg.Volume(WHOLE, palette=KEYS), lambda one: setattr(one, "voxels", HALVES)),
        (lambda: eg.Volume(WHOLE, palette=KEYS), halve),
        (lambda: shown(eg.Volume(WHOLE)), lambda pair: halve(pair[0])),
        (lambda: eg.Overlay(eg.Volume(HALVES)), lambda one: setattr(one, "palette", KEYS)),
        (lambda: eg.Overlay([0.5, 1]), lambda one: setattr(one.palette, "colors", KEYS)),
        (lambda: eg.Overlay([0.0, 1], KEYS), halve),
        (lambda: eg.Palette(KEYS), lambda one: setattr(one, "range", (0, 2))),
        (lambda: eg.Palette("gray", (0, 2)), lambda one: setattr(one, "colors", KEYS)),
    ],
)
def test_later_assignments_are_checked_too(make, change):
    made = make()
    with refused(ValueError, "Say which kind"):
        change(made)


def test_labels_that_say_so_take_any_values_and_keep_that_in_a_save(world, tmp_path):
    volume = eg.Volume(HALVES, palette=eg.Palette.labels(KEYS))
    volume.palette.colors, volume.palette.centered = {2: "red"}, True
    entity = world.spawn(volume)
    world.save(tmp_path / "a")
    world.despawn(entity)
    world.restore(tmp_path / "a")
    assert list(world.get(entity, eg.Volume).palette.colors) == [2]
