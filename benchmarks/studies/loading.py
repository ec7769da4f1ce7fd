"""From a model file to its first picture, in ms, beside the peers that are installed."""

from __future__ import annotations

import json
import os
import statistics
import struct
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import timing
from benchmarks.changes import terrain
from benchmarks.loading import LIBRARIES
from benchmarks.routes import ROUTES
from benchmarks.scenes import DEFAULT_N, Floats
from benchmarks.studies import Rows
from ecsgl.components.mesh.geometry import triangles


def run(n: int) -> Rows:
    """The second size is four times the first, so a `growth` of 4 is linear."""
    libraries = [name for name in LIBRARIES if ROUTES[name].version or name == "ecsgl"]
    if "GALLIUM_NOOP" in os.environ:
        libraries = [name for name in libraries if name != "pygfx"]  # It cannot start there.
    rounds, counts = (3, (25 * n, 100 * n)) if n >= DEFAULT_N else (1, (100 * n,))
    rows: Rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for suffix in WRITERS:
            small, before = _written(Path(folder), suffix, 1000), None
            for count in counts:
                path = _written(Path(folder), suffix, count)
                turns = {name: partial(_time, name, small, path) for name in libraries}
                times = timing.interleave(turns, rounds)
                row = {name: statistics.median(times[name]) for name in libraries}
                growth = {"ecsgl's growth": row["ecsgl"] / before} if before else {}
                rows[f"{suffix.upper()}, {count:,} triangles"], before = row | growth, row["ecsgl"]
    return rows


def _time(library: str, small: Path, path: Path) -> float:
    command = [sys.executable, "-m", "benchmarks.loading", library, small, path]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    return 1000 * float(output.split()[-1])


def _written(folder: Path, suffix: str, count: int) -> Path:
    """A terrain of that many triangles, with normals."""
    mesh = terrain((int((count / 2) ** 0.5) + 2) ** 2)
    path, faces = folder / f"{count}.{suffix}", triangles(np.asarray(mesh.faces))[:count]
    path.write_bytes(WRITERS[suffix](np.asarray(mesh.positions), np.asarray(mesh.normals), faces))
    return path


def _glb(positions: Floats, normals: Floats, faces: np.ndarray) -> bytes:
    blocks = [positions.astype("<f4"), normals.astype("<f4"), faces.astype("<u4")]
    vectors = {"componentType": 5126, "count": len(positions), "type": "VEC3"}
    box = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
    body = b"".join(block.tobytes() for block in blocks)
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
        "meshes": [
            {
                "primitives": [
                    {"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2, "material": 0}
                ]
            }
        ],
        "accessors": [
            {"bufferView": 0} | vectors | box,
            {"bufferView": 1} | vectors,
            {"bufferView": 2, "componentType": 5125, "count": faces.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": place * blocks[0].nbytes, "byteLength": block.nbytes}
            for place, block in enumerate(blocks)
        ],
        "buffers": [{"byteLength": len(body)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    start = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(body), len(text), b"JSON")
    return start + text + struct.pack("<I4s", len(body), b"BIN") + body


def _ply(positions: Floats, normals: Floats, faces: np.ndarray) -> bytes:
    header = [
        *("ply", "format binary_little_endian 1.0", f"element vertex {len(positions)}"),
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"),
    ]
    rows = np.zeros(len(faces), [("size", "u1"), ("corners", "<i4", 3)])
    rows["size"], rows["corners"] = 3, faces
    vertices = np.hstack([positions, normals]).astype("<f4")
    return "\n".join(header).encode() + vertices.tobytes() + rows.tobytes()


def _obj(positions: Floats, normals: Floats, faces: np.ndarray) -> bytes:
    tables = {
        b"v %.6f %.6f %.6f\n": positions,
        b"vn %.4f %.4f %.4f\n": normals,
        b"f %d//%d %d//%d %d//%d\n": (faces + 1).repeat(2, axis=1),
    }
    return b"".join(
        line * len(rows) % tuple(rows.ravel().tolist()) for line, rows in tables.items()
    )


WRITERS = {"glb": _glb, "ply": _ply, "obj": _obj}
