"""The table of a material's channels, and the keys of plain materials."""

import pytest

import ecsgl as eg
from ecsgl.components.material.channels import CHANNELS
from ecsgl.core.schema import schema
from tests.shading import flat


class Longhand(eg.Material):
    """A subclass shares no result with the neutral material."""


def facts(material):
    return material.batch_key, material.numbers, material.widest


@pytest.mark.parametrize("channel", CHANNELS.values(), ids=CHANNELS)
def test_a_channel_names_real_fields(channel):
    named = {*channel.switches, *(factor.field for factor in channel.gltf_factors)}
    assert named <= schema(eg.Material).keys()


# The further lobes' maps are in tests/render/lighting/test_lobes.py.
@pytest.mark.parametrize("channel", list(CHANNELS.values())[:5], ids=lambda channel: channel.name)
def test_a_channels_texture_reaches_the_picture(app, channel):
    material = eg.Material("gray", textures={channel.name: flat(1)})
    app.world.spawn(eg.Mesh.sphere(), material)
    app.view.look_at((0, 0, 2))
    before = app.window.read()
    material.textures[channel.name] = flat(0.3)
    assert (app.window.read() != before).any()


@pytest.mark.parametrize(
    "change",
    [{}, {"color": ("red", 0.5)}, {"roughness": 0.2}, {"line_width": 9}, {"lit": False}],
    ids=str,
)
def test_a_plain_material_has_the_facts_that_it_would_work_out_itself(change):
    plain, longhand = eg.Material("teal"), Longhand("teal")
    facts(plain)
    for name, value in change.items():
        setattr(plain, name, value)
        setattr(longhand, name, value)
    assert facts(plain) == facts(longhand)


def test_plain_materials_share_one_key_and_a_subclass_may_compute_a_field():
    class Unlit(eg.Material):
        lit = property(lambda _: False)

    assert eg.Material("red").batch_key is eg.Material("blue", name="sea").batch_key
    assert not Unlit("red").batch_key.lit
