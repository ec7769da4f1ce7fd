"""Small glTF files, written member by member."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

import ecsgl as eg

CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
UVS = [(0, 1), (1, 1), (1, 0), (0, 0)]
UNLIT = {"extensions": {"KHR_materials_unlit": {}}}


def png(pixels):
    Image.fromarray(np.array(pixels, np.uint8)).save(stream := io.BytesIO(), "png")
    return stream.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class File:
    """Each method that adds an object returns its number."""

    def __init__(self, folder):
        self.folder, self.json, self.data = folder, {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **members):
        self.json.setdefault(kind, []).append(members)
        return len(self.json[kind]) - 1

    def view(self, data, **members):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **members)

    def accessor(self, values, dtype="f4", **members):
        rows = np.array(values, dtype).reshape(len(values), -1)
        shape = {"count": len(rows), "type": TYPES[rows.shape[1]], "componentType": CODES[dtype]}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **shape | members)

    def texture(self, pixels, **sampler):
        image = self.add("images", bufferView=self.view(png(pixels)), mimeType="image/png")
        return self.add("textures", source=image, sampler=self.add("samplers", **sampler))

    def square(self, attributes=None, **members):
        """A primitive that fills `face_on`'s picture."""
        own = {"POSITION": SQUARE, "NORMAL": [(0, 0, 1)] * 4, "TEXCOORD_0": UVS}
        given = {name: self.accessor(values) for name, values in own.items()} | (attributes or {})
        indices = self.accessor([0, 1, 2, 0, 2, 3], "u2")
        attributes = {name: number for name, number in given.items() if number is not None}
        return {"attributes": attributes, "indices": indices} | members

    def show(self, *primitives, **node):
        return self.add("nodes", mesh=self.add("meshes", primitives=primitives), **node)

    def text(self, **buffer):
        buffers = [{"byteLength": len(self.data)} | buffer]
        return json.dumps({"buffers": buffers} | self.json, ensure_ascii=False).encode()

    def glb(self):
        text = self.text()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def load(self, data=None, name="model.glb"):
        (self.folder / name).write_bytes(self.glb() if data is None else data)
        return eg.load(self.folder / name)
