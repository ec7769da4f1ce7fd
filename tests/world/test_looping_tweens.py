"""Tweens that go round, or there and back."""

import pytest

import ecsgl as eg


def follow(app, pose, steps):
    return [app.step(0.25, render=False) or round(pose.x, 6) for _ in range(steps)]


@pytest.mark.parametrize(
    ("loop", "places", "rounds"),
    [(True, [1, 4, 9, 0, 1, 4, 9, 0, 1], 2), ("yoyo", [1, 4, 9, 16, 9, 4, 1, 0, 1], 1)],
)
def test_a_tween_loops_until_its_entity_goes(make_app, loop, places, rounds):
    app, calls = make_app(), []
    lift = app.world.spawn(pose := eg.Transform())
    tween = app.tween(pose, 1, "in", x=16, loop=loop, then=lambda: calls.append(1))
    app.tween(pose, 1, "in", y=3)  # One that does not loop shares its ease.
    assert (follow(app, pose, 9), len(calls), pose.y) == (places, rounds, 3)
    app.world.despawn(lift)
    assert not tween.active


def test_a_loop_goes_on_from_a_saved_file(make_app, tmp_path):
    app = make_app()
    app.world.spawn(pose := eg.Transform())
    app.tween(pose, 0.5, x=2, loop="yoyo")
    follow(app, pose, 7)
    app.world.save(tmp_path / "quick.ecsgl")
    follow(app, pose, 2)
    app.world.restore(tmp_path / "quick.ecsgl")
    assert follow(app, pose, 6) == [0, 1, 2, 1, 0, 1]


def test_mistaken_loops_and_eases_are_told_the_way_out(make_app):
    app, pose = make_app(), eg.Transform()
    with pytest.raises(ValueError, match='True, False or "yoyo", not 3'):
        app.tween(pose, 1, x=1, loop=3)
    with pytest.raises(ValueError, match=r"at least 0\.001"):
        app.tween(pose, 0, x=1, loop=True)
    with pytest.raises(ValueError, match="Did you mean 'in_out'"):
        app.tween(pose, 1, "ease_in_out", x=1)


def test_whole_turns_spin_and_a_growing_angle_does_not(make_app, tmp_path):
    app, plain = make_app(), {"turn": eg.Quat.from_euler(90, 30)}
    app.world.spawn(coin := eg.Transform())
    app.world.spawn(dial := eg.Transform(rotation=(0, 360, 0)))
    app.tween(coin, 1, rotation=(0, 360, 0), loop=True)
    app.tween(dial, 1, rotation=(0, 450, 0))
    app.tween(plain, 2, turn=(90, 30, -720))
    app.step(0.25, render=False)
    assert coin.right == pytest.approx((0, 0, -1))
    assert dial.right == pytest.approx(eg.Quat.from_euler(y=22.5).apply((1, 0, 0)))
    assert plain["turn"] == pytest.approx(eg.Quat.from_euler(90, 30, -90))
    app.world.save(path := tmp_path / "quick.ecsgl")
    app.world.restore(path)
    app.step(1.5, render=False)
    assert coin.right == pytest.approx((0, 0, 1))
