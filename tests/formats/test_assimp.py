"""COLLADA, FBX and 3MF."""

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from tests.refusal import refused
from tests.support import ASSETS, assert_near, face_on

SOURCE = """<source id="{0}"><float_array id="{0}a" count="{1}">{2}</float_array><technique_common>
<accessor source="#{0}a" count="4" stride="{3}">{4}</accessor></technique_common></source>"""
XYZ, ST = ("".join(f'<param name="{c}" type="float"/>' for c in names) for names in ("XYZ", "ST"))
DAE = f"""<?xml version="1.0"?><COLLADA version="1.4.1">
<library_images><image id="i"><init_from>sign.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><lambert><diffuse>
<texture texture="i" texcoord="uv"/></diffuse></lambert></technique></profile_COMMON></effect>
</library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
{SOURCE.format("p", 12, "-1 -1 0 1 -1 0 1 1 0 -1 1 0", 3, XYZ)}
{SOURCE.format("u", 8, "0 0 1 0 1 1 0 1", 2, ST)}
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="s"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#u" offset="0"/><vcount>4</vcount><p>0 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="sign" name="sign"><translate>0 0 2</translate>
<instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="s" target="#m"/></technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene>
</COLLADA>"""


def test_a_node_has_its_name_its_place_and_an_upright_texture(app, tmp_path):
    Image.fromarray(np.uint8([[(255, 0, 0)]] * 8 + [[(0, 0, 255)]] * 8)).save(tmp_path / "sign.png")
    (tmp_path / "a.dae").write_text(DAE)
    model = eg.load(tmp_path / "a.dae")
    assert (model.triangles, model.bounds.tolist()) == (2, [[-1, -1, 2], [1, 1, 2]])
    model.spawn(app.world, eg.AmbientLight())
    assert app.world.get(app.world.find("sign"), eg.Transform).z == 2
    face_on(app.view)
    assert_near(app.window.read()[[16, 48], 32, :3], [(255, 0, 0), (0, 0, 255)])


@pytest.mark.parametrize("suffix", ["dae", "fbx", "3mf"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").write_text(DAE[:900])
    with refused(ValueError, f"a.{suffix} cannot be read"):
        eg.load(path)


@pytest.mark.assets
@pytest.mark.filterwarnings("ignore:(?s).*is missing")
@pytest.mark.parametrize("name", ["box.3mf", "spider.fbx", "teapots.DAE"])
def test_a_sample_opens_opaque(name):
    model = eg.load(ASSETS / "extensions" / "other" / name)
    assert model.triangles >= 12
    assert {material.color.a for material in model.materials} == {1}
