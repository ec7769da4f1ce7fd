"""What a newcomer is likely to try is refused with the call that works."""

import re
from enum import StrEnum
from pathlib import Path

import pytest

import ecsgl as eg
from tests.refusal import refused


@pytest.mark.parametrize(
    ("make", "way_out"),
    [
        (lambda: eg.Overlay([0, 1]), "Overlays(overlay)"),
        (eg.Palette, "a Volume"),
        (eg.ToneMap, "view.effects"),
        (eg.Shader, "Material(shader="),
        (eg.Camera2D, "view.camera2d"),
        (lambda: "player", "Name(text)"),
        (lambda: Path("fox.glb"), "load(path).spawn(world)"),
    ],
)
def test_what_would_do_nothing_on_an_entity_is_not_spawned(make, way_out):
    world = eg.World()
    with refused(TypeError, re.escape(way_out)):
        world.spawn(eg.Transform(), make())
    assert len(world.query(eg.Transform)) == 0


def test_a_class_of_strings_is_a_component(world):
    team = StrEnum("Team", "red blue")
    assert world.get(world.spawn(team.red), team) == "red"


def test_a_model_passed_to_spawn_names_its_own_spawn(tmp_path):
    (path := tmp_path / "dot.obj").write_text("v 0 0 0\n")
    with refused(TypeError, r"model\.spawn\(world"):
        eg.World().spawn(eg.load(path))


@pytest.mark.parametrize(
    ("mistake", "kind", "way_out"),
    [
        (lambda: eg.Texture("hero.png"), TypeError, "Texture.load(path)"),
        (lambda: eg.Mesh(Path("part.obj")), TypeError, "ecsgl.load(path)"),
        (lambda: eg.Volume("head.nii"), TypeError, "load_volume(path)"),
        (lambda: eg.Text("a", color="red"), TypeError, "Tint(color)"),
        (lambda: eg.Sprite(eg.Texture([[0]]), color="red"), TypeError, "Tint(color)"),
        (lambda: setattr(eg.Circle(1), "color", "red"), AttributeError, "Tint(color)"),
        (lambda: setattr(eg.Camera(), "position", (0, 0, 1)), AttributeError, "view.look_at"),
        (lambda: eg.Rectangle(10, 20), ValueError, "Rectangle((10, 20))"),
        (lambda: eg.World().on(eg.Clicked, lambda: None), TypeError, "function of (event)"),
    ],
)
def test_a_likely_mistake_names_the_way_out(mistake, kind, way_out):
    with refused(kind, re.escape(way_out)):
        mistake()


def test_a_built_in_function_without_a_signature_can_handle_events():
    assert eg.World().on(eg.Clicked, max) is max


@pytest.mark.parametrize(
    ("mistake", "kind", "way_out"),
    [
        (lambda _: eg.App(800, 600), TypeError, "App(size=(800, 600)"),
        (lambda _: eg.App(tilte="Mine"), TypeError, "Did you mean 'title'?"),
        (lambda app: app.add_window(800, 600), TypeError, "add_window(size=(800, 600))"),
        (lambda app: app.add_sensors(2, 64, 64), TypeError, "size=(128, 128)"),
        (lambda app: app.window.pick((1, 2)), TypeError, "pick(*app.input.mouse)"),
        (lambda app: app.window.view_at((1, 2)), TypeError, "view_at(x, y)"),
        (lambda app: app.window.pick("1", 2), TypeError, "x must be a number"),
        (lambda app: app.view.camra, AttributeError, "Did you mean 'camera'?"),
        (lambda app: setattr(app.view, "effect", []), AttributeError, "Did you mean 'effects'?"),
        (lambda app: setattr(app.view, "fov", 30), AttributeError, "view.camera.fov"),
        (lambda app: setattr(app.view, "entity", 3), AttributeError, "cannot be assigned"),
    ],
)
def test_a_slip_with_an_app_names_the_way_out(app, mistake, kind, way_out):
    with refused(kind, re.escape(way_out)):
        mistake(app)
