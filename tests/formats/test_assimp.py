"""COLLADA, FBX and 3MF."""

import base64
import io
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image

import ecsgl as eg
from ecsgl.cli import main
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


def test_a_collada_files_lines_are_left_out(tmp_path):
    lines = '<lines count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 2</p></lines>'
    Image.new("RGB", (1, 1)).save(tmp_path / "sign.png")
    (path := tmp_path / "a.dae").write_text(DAE.replace("<polylist", f"{lines}<polylist"))
    with pytest.warns(UserWarning, match="its lines are left out"):
        model = eg.load(path)
    assert model.triangles == 2
    assert "color" in model.materials[0].textures


def dae(image):
    held = f'<hex format="png">{image.hex()}</hex>'
    return DAE.replace("1.4.1", "1.5.0").replace("sign.png", held).encode()


def three_mf(image):
    corners = "".join(f'<vertex x="{x}" y="{y}" z="0"/>' for x, y in ("00", "10", "01"))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(
            "_rels/.rels",
            """<Relationships><Relationship Target="/3D/3dmodel.model" Id="r"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>""",
        )
        archive.writestr(
            "3D/3dmodel.model",
            f"""<model><resources><m:texture2d id="1" path="/3D/Texture/a.png"/>
            <m:texture2dgroup id="2" texid="1"><m:tex2coord u="0" v="0"/></m:texture2dgroup>
            <object id="3"><mesh><vertices>{corners}</vertices><triangles>
            <triangle v1="0" v2="1" v3="2" pid="2" p1="0" p2="0" p3="0"/></triangles></mesh>
            </object></resources><build><item objectid="3"/></build></model>""",
        )
        archive.writestr("3D/Texture/a.png", image)
    return file.getvalue()


def fbx_records(image):
    """Each has a name, values and records. A list is an array."""
    name = ("RelativeFilename", ["maps\\a.png"], [])
    shape = [
        ("Vertices", [[0.0, 0, 0, 1, 0, 0, 0, 1, 0]], []),
        ("PolygonVertexIndex", [[0, 1, -3]], []),
    ]
    shape += [("LayerElementMaterial", [0], [
        ("MappingInformationType", ["AllSame"], []),
        ("ReferenceInformationType", ["IndexToDirect"], []),
        ("Materials", [[0]], []),
    ])]  # fmt: skip
    used = [("Type", ["LayerElementMaterial"], []), ("TypedIndex", [0], [])]
    shape += [("Layer", [0], [("LayerElement", [], used)])]
    objects = [
        ("Model", "Mesh", [("Version", [232], [])]),
        ("Geometry", "Mesh", shape),
        ("Material", "", [("ShadingModel", ["lambert"], [])]),
        ("Texture", "", [name]),
        ("Video", "Clip", [name, ("Content", [image], [])]),
    ]
    links = ("OO", 1, 0), ("OO", 2, 1), ("OO", 3, 1), ("OP", 4, 3, "DiffuseColor"), ("OO", 5, 4)
    return [
        ("FBXHeaderExtension", [], [("FBXVersion", [7400], [])]),
        ("Objects", [], [
            (kind, [np.int64(at), f"{kind}::a", sort], own)
            for at, (kind, sort, own) in enumerate(objects, 1)
        ]),
        ("Connections", [], [
            ("C", [kind, np.int64(a), np.int64(b), *rest], []) for kind, a, b, *rest in links
        ]),
    ]  # fmt: skip


def text_fbx(image):
    def value(one):
        if isinstance(one, list):
            return f"*{len(one)} {{\na: {str(one)[1:-1]}\n}}"
        one = base64.b64encode(one).decode() if isinstance(one, bytes) else one
        return f'"{one}"' if isinstance(one, str) else str(one)

    def record(name, values, inner):
        body = "".join(record(*one) for one in inner)
        return f"{name}: {', '.join(map(value, values))}" + (f" {{\n{body}}}\n" if body else "\n")

    return "".join(record(*one) for one in fbx_records(image)).encode()


def binary_fbx(image):
    def value(one):
        if isinstance(one, list):
            code = "d" if isinstance(one[0], float) else "i"
            data = np.array(one, code).tobytes()
            return code.encode() + struct.pack("<3I", len(one), 0, len(data)) + data
        if isinstance(one, str | bytes):
            code, data = (b"S", one.encode()) if isinstance(one, str) else (b"R", one)
            return code + struct.pack("<I", len(data)) + data
        return b"I" + struct.pack("<i", one) if type(one) is int else b"L" + one.tobytes()

    def write(records):
        for name, values, inner in records:
            start, data = len(file), b"".join(map(value, values))
            file.extend(
                struct.pack("<3IB", 0, len(values), len(data), len(name)) + name.encode() + data
            )
            if inner:
                write(inner)
            struct.pack_into("<I", file, start, len(file))
        file.extend(bytes(13))

    file = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400))
    write(fbx_records(image))
    return file


@pytest.mark.parametrize(
    ("suffix", "file"), [("dae", dae), ("3mf", three_mf), ("fbx", text_fbx), ("fbx", binary_fbx)]
)
def test_an_embedded_image_is_read_or_if_damaged_left_out(tmp_path, suffix, file):
    Image.new("RGB", (2, 1), (10, 20, 30)).save(image := io.BytesIO(), "PNG")
    (path := tmp_path / f"a.{suffix}").write_bytes(file(image.getvalue()))
    (material,) = eg.load(path).materials
    assert material.textures["color"].pixels.tolist() == [[[10, 20, 30]] * 2]
    path.write_bytes(file(image.getvalue()[:20]))
    with pytest.warns(UserWarning, match="its image .* is left out"):
        assert not eg.load(path).materials[0].textures


def test_the_command_takes_a_3mf_file_for_a_model(tmp_path, capsys):
    Image.new("RGB", (2, 1)).save(image := io.BytesIO(), "PNG")
    (path := tmp_path / "a.3MF").write_bytes(three_mf(image.getvalue()))
    assert main(["info", str(path)]) == 0
    assert "triangles" in capsys.readouterr().out


def test_fbx_is_in_metres_with_mayas_maps_and_without_lines(tmp_path):
    Image.new("RGB", (1, 1)).save(image := io.BytesIO(), "PNG")
    text = text_fbx(image.getvalue()).replace(b"DiffuseColor", b"Maya|normalCamera")
    inches = b'GlobalSettings: {\nProperties70: {\nP: "UnitScaleFactor","double","","",2.54\n}\n}\n'
    (path := tmp_path / "a.fbx").write_bytes(text + inches)
    model = eg.load(path)
    assert_near(model.bounds[1], (0.0254, 0.0254, 0), 1e-6)
    assert list(model.materials[0].textures) == ["normal"]
    path.write_bytes(text.replace(b"0, 1, -3", b"0, -2, -3"))
    with refused(ValueError, "lines or points"):
        eg.load(path)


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
