"""Each way to be invisible, with the picture as witness."""

import numpy as np
import pytest

import ecsgl as eg
from tests.support import unlit

T, CUBE, QUAD = eg.Transform, eg.Mesh.cube, eg.Mesh.quad


def under(*components):
    return lambda app: [CUBE(), eg.Parent(app.world.spawn(*components))]


def beside(others, *own):
    def make(app):
        app.world.spawn(*others)
        return own

    return make


def with_view(change, *own):
    def make(app):
        change(app.view)
        return own

    return make


def broken_parent(app):
    (parent,) = app.world.spawn_batch(1, T.many(position=(np.nan, 0, 0)))
    return CUBE(), eg.Parent(parent)


def lens(**planes):
    return lambda view: setattr(view, "camera", eg.Camera(**planes))


def wall():
    return T((0, 0, 2)), QUAD(9), unlit("navy")


WAYS = [
    ("has nothing to draw", lambda app: [T()]),
    ("it has Hidden", lambda app: [CUBE(), eg.Hidden()]),
    ("its ancestor 2 has Hidden", under(eg.Hidden())),
    (
        "in Layers('a'), and the view shows only Layers('b')",
        with_view(lambda view: setattr(view, "layers", "b"), CUBE(), eg.Layers("a")),
    ),
    ("its ancestor 2 has a NaN", broken_parent),
    ("its ancestor 2 has a scale of zero", under(T(scale=0))),
    ("empty drawable", lambda app: [eg.Compound()]),
    ("Instances with no rows", lambda app: [CUBE(), eg.Instances([])]),
    ("every row of its Instances", lambda app: [CUBE(), eg.Instances([(np.nan, 0, 0)])]),
    ("to the right of it", lambda app: [CUBE(), eg.Instances([(9, 0, 0)])]),
    ("to the left of it", lambda app: [T((-9, 0, 0)), CUBE()]),
    ("above it", lambda app: [T((0, 9, 0)), CUBE()]),
    ("passes by", lambda app: [eg.Mesh([(0, 9, 0), (9, 0, 0), (9, 9, 0)], [(0, 1, 2)])]),
    ("behind the camera", lambda app: [T((0, 0, 9)), CUBE()]),
    ("far plane: 4.5 away", with_view(lens(far=2), CUBE())),
    ("near plane", with_view(lens(near=8), CUBE())),
    ("too small: 0.015 pixels", lambda app: [T(scale=0.001), CUBE()]),
    ("level of its Lod", lambda app: [eg.Lod((CUBE(), 50))]),
    ("too thin", lambda app: [QUAD((0.001, 2))]),
    ("only back faces", lambda app: [T(rotation=(0, 180, 0)), QUAD()]),
    ("only back faces", lambda app: [T(scale=(-20, 20, 20)), CUBE()]),
    ("edge-on", lambda app: [eg.Mesh.plane()]),
    ("alpha of its material is 0", lambda app: [CUBE(), unlit((1, 1, 1, 0))]),
    ("alpha of its Tint is 0", under(eg.Tint((1, 1, 1, 0)))),
    ("Tint is 0", lambda app: [CUBE(), unlit(alpha_mode="opaque"), eg.Tint((1, 1, 1, 0))]),
    ("alpha of its texture is 0", lambda app: [CUBE(), eg.Texture(np.zeros((2, 2, 4)))]),
    ("blank Text", beside([CUBE()], eg.Text(" "))),
    ("covers no pixel", beside([CUBE()], T((0.2, 0.2), scale=0.01), eg.Text("tiny"))),
    ("is additive", beside(wall(), T((0, 0, 3)), QUAD(), unlit("black", alpha_mode="additive"))),
    ("every voxel", beside([T((0, 0, 2)), CUBE(0.2)], eg.Volume(np.zeros((2, 2, 2))))),
    ("alpha_cutoff", lambda app: [CUBE(), unlit((1, 1, 1, 0.2), alpha_mode="mask")]),
    ("clip_planes", lambda app: [CUBE(), unlit(clip_planes=[((3, 0, 0), (1, 0, 0))])]),
    ("or a shader leave none", lambda app: [CUBE(), unlit(shader=eg.Shader(fragment="discard;"))]),
    ("occluded by entity 2", beside(wall(), CUBE())),
    ("occluded by entity 2", beside(wall(), eg.Mesh([(0, 0, 0), (1, 1, 0)]))),
    (
        "misses it by 1.5",
        with_view(lambda view: setattr(view.state, "mode", "slice"), T((0, 0, 2)), CUBE()),
    ),
    ("no light reaches it", beside([eg.DirectionalLight((0, 0, 1))], QUAD())),
    ("lost in the Fog", beside([eg.Fog(end=2)], CUBE())),
    ("colour of the background", lambda app: [CUBE(), unlit("black")]),
    ("outside the view, at (532, 32)", lambda app: [T((500, 0)), eg.Text("far")]),
    ("outside the view, at (0, -90)", lambda app: [T((0, 90)), eg.Text("up"), eg.Hud("top_left")]),
    ("labels a point that is behind", lambda app: [T((0, 0, 9)), eg.Text("x"), eg.Label()]),
    (
        "covered by entity 2",
        beside(
            [T((0, 0, 1)), eg.Sprite(eg.Texture(np.ones((64, 64))))],
            eg.Sprite(eg.Texture(np.eye(4))),
        ),
    ),
]


@pytest.fixture
def app(app):
    app.view.look_at((0, 0, 5))
    return app


@pytest.mark.parametrize(("reason", "make"), WAYS, ids=[reason for reason, _ in WAYS])
def test_the_reason_is_named_and_the_picture_is_the_same_without_the_entity(app, reason, make):
    entity = app.world.spawn(*make(app))
    assert reason in app.explain(entity)
    picture = app.window.read()
    app.world.despawn(entity)
    assert np.array_equal(app.window.read(), picture)
    assert "does not exist" in app.explain(entity)


def test_a_visible_entity_is_said_to_be_also_through_glass_and_by_its_root(app):
    root = app.world.spawn()
    app.world.spawn(CUBE(), eg.Hidden(), eg.Parent(root))
    quad = app.world.spawn(QUAD(), unlit("red"), eg.Parent(root))
    assert app.explain(quad) == f"Entity {quad} is visible, in 256 pixels."
    assert app.explain(root).endswith(app.explain(quad))
    glass = app.world.spawn(T((0, 0, 2)), QUAD(9), unlit((1, 1, 1, 0.3)))
    assert f"is visible only through entity {glass}" in app.explain(quad)


def test_each_view_has_its_own_answer(app):
    cube = app.world.spawn(CUBE())
    app.view.viewport = (0, 0, 0.5, 1)
    (other := app.window.add_view((0.5, 0, 0.5, 1))).look_at((0, 0, 5), (0, 0, 9))
    assert ("is visible" in app.explain(cube), "behind" in app.explain(cube, other)) == (True, True)
