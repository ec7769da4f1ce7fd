"""When every material or box is edited, the frame's Python does not grow with their number."""

import numpy as np
import pytest

import ecsgl as eg
from tests.pictures import rgb
from tests.scaling.counting import assert_flat, python_calls
from tests.support import unchecked


@pytest.mark.parametrize("shadows", [False, True])
def test_the_frame_after_all_materials_are_recoloured(make_app, shadows):
    def calls(count):
        app, mesh = unchecked(make_app()), eg.Mesh.cube()
        app.world.spawn(eg.DirectionalLight(shadows=shadows))
        materials = [eg.Material(roughness=0.3 if n % 2 else None) for n in range(count)]
        for n, material in enumerate(materials):
            app.world.spawn(eg.Transform((n / count, 0, 0)), mesh, material)
        for number in range(4):
            for n, material in enumerate(materials):
                material.color = (n / count, number / 4, 0.5)
            found = python_calls(app.step)
        assert app.stats.builds["material"] == count
        return found

    assert calls(400) <= calls(40) + 12


def test_the_frame_after_all_materials_get_new_factors(make_app):
    def calls(count):
        app, mesh = unchecked(make_app()), eg.Mesh.cube()
        materials = [eg.Material(roughness=1, emissive="red") for _ in range(count)]
        for material in materials:
            app.world.spawn(mesh, material)
        for number in range(4):
            for material in materials:
                material.roughness = material.emissive_strength = number / 4
            found = python_calls(app.step)
        assert app.stats.builds["material"] == count
        return found

    assert calls(400) <= calls(40) + 12


def test_factors_show_among_other_edits(app):
    material = eg.Material("black", emissive="red", clip_planes=[((9, 0, 0), (-1, 0, 0))])
    app.world.spawn(eg.Mesh.cube(), material)
    app.world.spawn(eg.AmbientLight())

    def middle(**fields):
        for name, value in fields.items():
            setattr(material, name, value)
        app.step()
        return tuple(rgb(app.window)[32, 32])

    assert middle() == (255, 0, 0)
    assert middle(emissive=(0, 0.4, 0)) == (0, 102, 0)
    middle(name="the same")
    assert not app.stats.draw_calls
    assert middle(emissive="blue", emissive_strength=0.25) == (0, 0, 137)
    assert middle(clip_planes=()) == (0, 0, 137)
    white = eg.Texture(np.full((1, 1, 3), 255, np.uint8))
    assert middle(emissive=None, textures={"emissive": white}) == (137, 137, 137)
    assert middle(emissive_strength=1) == (255, 255, 255)


def test_colours_show_among_other_edits(app):
    app.world.spawn(eg.Mesh.cube(), material := eg.Material("red", lit=False))

    def middle():
        app.step()
        return tuple(rgb(app.window)[32, 32])

    assert middle() == (255, 0, 0)
    material.color = (0, 0.4, 0)
    assert middle() == (0, 102, 0)
    material.color, material.name = "red", "as it was"
    assert middle() == (255, 0, 0)
    material.color = (1, 0, 0, 0)  # Now it blends, which is another batch.
    assert middle() == tuple(rgb(app.window)[0, 0])


def test_a_batch_writes_all_boxes(make_app):
    def scene(app, count):
        for _ in range(count):
            app.world.spawn(eg.Circle(1))

        def frame(number):
            with app.world.query(eg.Circle) as (circles,):
                circles.radius += np.linspace(1, 2, count)
            app.step()

        return frame

    assert_flat(make_app, scene)
