"""Writers of small model files."""

import base64
import json
import struct
import tracemalloc
from contextlib import contextmanager

ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")
XYZ = ("float x", "float y", "float z")
CORNERS = "list uchar int vertex_indices"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
TRIANGLES = [SQUARE[:3], [(0, 0, 0), (0, 0, -2.5), (0, 1, 0)]]
_CODES = {"uchar": "B", "char": "b", "ushort": "H", "int": "i", "float": "f", "double": "d"}


def ply(encoding="ascii", **elements):
    """Each element is (declarations of its properties, rows)."""
    header, body = ["ply", f"format {encoding} 1.0"], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {one}" for one in properties)]
        for row in rows:
            codes, values = "", []
            for declaration, value in zip(properties, row, strict=True):
                match declaration.split():
                    case ["list", size, kind, _]:
                        codes += _CODES[size] + _CODES[kind] * len(value)
                        values += [len(value), *value]
                    case [kind, _]:
                        codes += _CODES[kind]
                        values.append(value)
            if encoding == "ascii":
                body += " ".join(map(str, values)).encode() + b"\n"
            else:
                body += struct.pack((">" if "big" in encoding else "<") + codes, *values)
    return "\n".join([*header, "end_header", ""]).encode() + body


def polygons(positions, faces, encoding="ascii"):
    return ply(encoding, vertex=(XYZ, positions), face=([CORNERS], [[face] for face in faces]))


def binary_stl(triangles=TRIANGLES, title=b"", words=None):
    data = title.ljust(80) + struct.pack("<I", len(triangles))
    for (a, b, c), word in zip(triangles, words or [0] * len(triangles), strict=True):
        data += struct.pack("<12fH", 0, 0, 0, *a, *b, *c, word)
    return data


def text_stl(triangles=TRIANGLES):
    lines = ["solid part"]
    for triangle in triangles:
        corners = ["vertex {:e} {:e} {:e}".format(*corner) for corner in triangle]
        lines += ["facet normal 0 0 0", "outer loop", *corners, "endloop", "endfacet"]
    return "\n".join([*lines, "endsolid part", ""]).encode()


def sliding_gltf():
    """A triangle that slides 3 units in a second: along X in one clip, and along Y in another."""
    blocks = [(0, 0, 0, 1, 0, 0, 0, 1, 0), (0, 1), (0, 0, 0, 3, 0, 0), (0, 0, 0, 0, 3, 0)]
    document = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}
    for number, block in enumerate(blocks):
        data = struct.pack(f"<{len(block)}f", *block)
        uri = f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
        kind, count = ("SCALAR", 2) if len(block) == 2 else ("VEC3", len(block) // 3)
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": number, "byteLength": len(data)})
        accessor = {"bufferView": number, "componentType": 5126, "type": kind, "count": count}
        document["accessors"].append(accessor)
    channels = [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]
    document["animations"] = [
        {"name": name, "channels": channels, "samplers": [{"input": 1, "output": output}]}
        for name, output in (("right", 2), ("up", 3))
    ]
    document["materials"] = [{"extensions": {"KHR_materials_unlit": {}}}]
    document["meshes"] = [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}]
    return json.dumps(document | {"nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]})


# Ways in which editors and other programs save the same text.
HABITS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "padding": lambda text: text.replace(b"\n", b"  \n "),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n"),
    "no last newline": bytes.rstrip,
    "capitals": bytes.upper,
}


@contextmanager
def peak_memory():
    """Gives a function for the most bytes that were allocated at once in the block."""
    tracemalloc.start()
    try:
        yield lambda: peak
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
