"""Small files that use most of what each reader knows. The first of each set is the one to load."""

import gzip

import numpy as np

from tests.formats import test_neuro as neuro
from tests.formats import test_tiled as tiled
from tests.formats.files import CORNERS, ENCODINGS, SQUARE, XYZ, binary_stl, ply, text_stl
from tests.formats.gltf.writer import File, data_uri, png

IMAGE = png(tiled.SHEET)
OBJ = b"""mtllib a.mtl
o house
v 0 0 0 1 0 0
v 1 0 0 0 1 0
v 1 1 0 0 0 1
v 0 1 0 1 1 1
v 0.5 2 0 1 1 0
vt 0 0
vt 1 0.5 0
vn 0 0 1
usemtl paint
f 1/1/1 2/2/1 3/2/1 4/1/1
g roof # and a comment
s 1
usemtl glass
f -2//1 -3//1 \\
 -1//1
f 1 2 3 5 4
l 1 2 3
p 4 5
"""
MTL = b"""newmtl paint
Kd 0.8 0.2 0.1
Ks 0.5 0.5 0.5
Ns 90
illum 2
map_Kd -o 0.5 0 0 -s 2 2 1 -clamp on sheet.png
map_Bump -bm 0.5 sheet.png
map_d sheet.png
newmtl glass
Ke 0.1 0 2
d 0.5
Tr 0.5
Pr 0.3
Pm 1
map_Pr sheet.png
norm sheet.png
"""
THINGS = """<group name="g" offsetx="2" opacity="0.5" tintcolor="#ff8000"><objectgroup name="o">
<object id="1" gid="2" x="1" y="2" width="3" height="2" rotation="30"/>
<object id="2" x="1" y="2"><polygon points="0,0 1,0 1,1"/></object></objectgroup>{}</group>
<properties><property name="n" type="int" value="3"/></properties>"""
TSX = b"""<tileset name="b" tilewidth="3" tileheight="2" margin="0" spacing="0">
<image source="sheet.png" trans="030405"/></tileset>"""
COLLECTION = """<tileset firstgid="9" name="c" tilewidth="3" tileheight="2">
<tile id="0" x="0" y="0" width="3" height="2"><image source="sheet.png"/></tile></tileset>"""


def _ply(encoding):
    more = ("float nx", "float ny", "float nz", "uchar red", "uchar green", "uchar blue")
    vertex = (*XYZ, *more, "float s", "double t"), [(*p, 0, 0, 1, 9, 99, 0, *p[:2]) for p in SQUARE]
    rows = [((0, 1, 2), (0, 0, 1, 0, 1, 1), 7), ((0, 1, 2, 3), (0.5,) * 8, 200)]
    face = (CORNERS, "list uchar float texcoord", "uchar red"), rows
    edge = ("int vertex1", "int vertex2"), [(0, 2)]
    data = ply(encoding, vertex=vertex, face=face, edge=edge)
    return data.replace(b"element", b"comment TextureFile sheet.png\nelement", 1)


def _tmx(*layers):
    head = 'width="3" height="2" tilewidth="3" tileheight="2" backgroundcolor="#102030"'
    tilesets = f'{tiled.TILESET}\n<tileset firstgid="5" source="b.tsx"/>\n{COLLECTION}'
    return "\n".join([f"<map {head}>", tilesets, *layers, "</map>"]).encode()


def _gltf():
    file = File(None)
    rigging = {
        "JOINTS_0": file.accessor([(0, 1, 0, 0)] * 4, "u1"),
        "WEIGHTS_0": file.accessor([(0.5, 0.5, 0, 0)] * 4),
        "COLOR_0": file.accessor([(255, 0, 9, 255)] * 4, "u1", normalized=True),
    }
    rows = {"bufferView": file.view(b"\1"), "componentType": 5121}
    sparse = {"count": 1, "indices": rows, "values": {"bufferView": file.view(bytes(12))}}
    bulge = file.accessor(SQUARE, sparse=sparse)
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}
    image = {"index": file.texture(tiled.SHEET, magFilter=9728, wrapS=33071), "texCoord": 0}
    base = {"baseColorFactor": [1, 1, 0, 1], "baseColorTexture": image | {"extensions": moved}}
    file.add(
        "materials",
        pbrMetallicRoughness=base | {"metallicFactor": 0, "roughnessFactor": 0.5},
        normalTexture=image | {"scale": 1},
        emissiveFactor=[0, 0.1, 0],
        alphaMode="MASK",
        alphaCutoff=0.5,
    )
    binds = file.accessor([np.eye(4).ravel()] * 2)
    skin = file.add("skins", joints=[1, 2], inverseBindMatrices=binds)
    skinned = file.square(rigging, material=0, targets=[{"POSITION": bulge}])
    file.show(skinned, skin=skin, children=[1], weights=[0.5], name="body")
    file.add("nodes", children=[2], rotation=[0, 0, 0, 1], scale=[1, 2, 1])
    lit = {"KHR_lights_punctual": {"light": 0}}
    file.add("nodes", translation=[0, 0, 1], camera=0, extensions=lit)
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "zfar": 9})
    spot = {"type": "spot", "intensity": 2, "range": 9, "spot": {"outerConeAngle": 0.5}}
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [spot]}}
    many = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": bulge}}}
    sheared = [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    file.show(file.square(mode=5), file.square(mode=2), matrix=sheared, extensions=many)
    times = file.accessor(range(4))
    outputs = {
        (2, "translation", "LINEAR"): SQUARE,
        (1, "rotation", "CUBICSPLINE"): [(0, 0, 0.6, 0.8)] * 12,
        (0, "weights", "STEP"): [0, 1, 0.5, 0],
    }
    clip = {"samplers": [], "channels": []}
    for number, ((node, path, how), values) in enumerate(outputs.items()):
        sampler = {"input": times, "output": file.accessor(values), "interpolation": how}
        clip["samplers"].append(sampler)
        clip["channels"].append({"sampler": number, "target": {"node": node, "path": path}})
    file.add("animations", **clip)
    file.json["scene"] = file.add("scenes", nodes=[0, 3])
    return file


_FILE = _gltf()
_BESIDE = {"sheet.png": IMAGE}
SPECIMENS = {
    "obj": {"a.obj": OBJ, "a.mtl": MTL} | _BESIDE,
    **{f"ply, {encoding}": {"a.ply": _ply(encoding)} | _BESIDE for encoding in ENCODINGS},
    "stl, text": {"a.stl": text_stl()},
    "stl, binary": {"a.stl": binary_stl(title=b"COLOR=\1\2\3\4", words=[0x1234, 0x8001])},
    "glb": {"a.glb": _FILE.glb()},
    "gltf": {"a.gltf": _FILE.text(uri="a.bin"), "a.bin": _FILE.data},
    "gltf, embedded": {"a.gltf": _FILE.text(uri=data_uri(_FILE.data))},
    "tmx": {
        "a.tmx": _tmx(*tiled.ENCODED.values(), THINGS.format(tiled.layer("5,9,0,8,0,1"))),
        "b.tsx": TSX,
    }
    | _BESIDE,
    "tmx, infinite": {
        "a.tmx": _tmx(tiled.layer(tiled.chunk(-2, 1, "1,2")), tiled.image('repeaty="1"')),
        "b.tsx": TSX,
    }
    | _BESIDE,
    "nii": {"a.nii": neuro.NIFTI},
    "nii.gz": {"a.nii.gz": gzip.compress(neuro.NIFTI, mtime=0)},
    "gii": {"a.gii": neuro.SURFACE},
}
