"""Saves that outlive their classes' choices, and the mistakes of a first save."""

from typing import Literal

import pytest

import ecsgl as eg


@pytest.fixture
def define(monkeypatch):
    def car(**fields):
        cls = eg.component(type("Car", (), {"__annotations__": fields, "__module__": __name__}))
        monkeypatch.setitem(globals(), "Car", cls)
        return cls

    return car


def test_a_literal_is_saved_by_name(world, tmp_path, define):
    def load(kind, /, **migrate):
        cls, changes = define(kind=kind), {f"Car.{k}": v for k, v in migrate.items()}
        return [car.kind for _, (car,) in eg.World.load(path, migrate=changes).query(cls)]

    world.spawn_batch(3, define(kind=Literal["car", "van"]).many(kind=["van", "car", "van"]))
    world.save(path := tmp_path / "jam.ecsgl")
    assert load(Literal["bus", "car", "van"]) == ["van", "car", "van"]
    with pytest.raises(eg.EcsglError, match=r"cannot be 'van'.*\"Car\.kind\": function"):
        load(Literal["car", "lorry"])
    renamed = {"car": "car", "van": "lorry"}.get
    assert load(Literal["car", "lorry"], kind=renamed) == ["lorry", "car", "lorry"]


def test_one_error_has_all_the_changes_to_a_class(world, tmp_path, define):
    world.spawn(define(speed=float, lane=int, mood=float)())
    world.save(path := tmp_path / "jam.ecsgl")
    define(velocity=float, lane=float)
    with pytest.raises(eg.EcsglError, match=r"'speed'.*Car\.lane was saved as int.*'mood'"):
        eg.World.load(path)
    with pytest.raises(eg.EcsglError, match=r"to 'velocty'.*Did you mean 'velocity'"):
        eg.World.load(path, migrate={"Car.speed": "velocty"})


@pytest.mark.parametrize(("name", "call"), [("a.GLB", "world.export"), ("a.png", "window.save")])
def test_a_save_does_not_replace_a_model_or_a_picture(world, tmp_path, name, call):
    (path := tmp_path / name).write_text("mine")
    with pytest.raises(eg.EcsglError, match=call):
        world.save(path)
    assert path.read_text() == "mine"


def test_load_points_to_the_call_for_a_saved_world(world, tmp_path):
    world.save(path := tmp_path / "jam.ecsgl")
    with pytest.raises(eg.EcsglError, match=r"World\.load"):
        eg.load(path)
    with pytest.raises(eg.EcsglError, match="call restore"):
        world.load(path)
