"""Poses by the formulas of the glTF specification, one number at a time and without ecsgl."""

import base64
import json
import struct

import numpy as np

DTYPES = {5121: "u1", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Reference:
    def __init__(self, path):
        data = path.read_bytes()
        if path.suffix == ".glb":
            (size,) = struct.unpack_from("<I", data, 12)
            self.json, self.buffers = json.loads(data[20 : 20 + size]), [data[28 + size :]]
            return
        self.json = json.loads(data)
        self.buffers = [
            base64.b64decode(uri.split(",")[1]) if "," in uri else (path.parent / uri).read_bytes()
            for uri in (buffer["uri"] for buffer in self.json["buffers"])
        ]

    def read(self, number):
        accessor = self.json["accessors"][number]
        view = self.json["bufferViews"][accessor["bufferView"]]
        dtype, width = np.dtype(DTYPES[accessor["componentType"]]), WIDTHS[accessor["type"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * dtype.itemsize), dtype.itemsize)
        rows = np.ndarray(
            (accessor["count"], width), dtype, self.buffers[view["buffer"]], start, strides
        )
        return rows.astype(float if dtype.kind == "f" else int)

    def nodes(self, clip, time):
        """Each node's members at a time."""
        nodes, animation = (
            [dict(node) for node in self.json["nodes"]],
            self.json["animations"][clip],
        )
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            nodes[target["node"]][target["path"]] = self.sample(sampler, target["path"], time)
        return nodes

    def sample(self, sampler, path, time):
        times, kind = self.read(sampler["input"])[:, 0], sampler.get("interpolation", "LINEAR")
        keys = self.read(sampler["output"]).reshape(
            len(times), 3 if kind == "CUBICSPLINE" else 1, -1
        )
        values = keys[:, keys.shape[1] // 2]
        if not times[0] < time < times[-1]:
            return values[0 if time <= times[0] else -1]
        k = max(i for i, key in enumerate(times) if key <= time)
        span, a, b = times[k + 1] - times[k], values[k], values[k + 1]
        t = (time - times[k]) / span
        if kind == "STEP":
            return a
        if kind == "CUBICSPLINE":
            value = (2 * t**3 - 3 * t**2 + 1) * a + span * (t**3 - 2 * t**2 + t) * keys[k, 2]
            value += (-2 * t**3 + 3 * t**2) * b + span * (t**3 - t**2) * keys[k + 1, 0]
            return unit(value) if path == "rotation" else value
        if path != "rotation":
            return (1 - t) * a + t * b
        a, b = unit(a), unit(b)
        if (angle := np.arccos(min(1, abs(a @ b)))) < 1e-6:
            return a
        return (np.sin(angle * (1 - t)) * a + np.sign(a @ b) * np.sin(angle * t) * b) / np.sin(
            angle
        )

    def triangles(self, clip, time):
        """(n, 3, 3), in the world."""
        nodes, found = self.nodes(clip, time), []
        parents = {child: i for i, node in enumerate(nodes) for child in node.get("children", ())}

        def world(i):
            return (world(parents[i]) if i in parents else np.eye(4)) @ local(nodes[i])

        for i, node in enumerate(nodes):
            for primitive in (
                self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ()
            ):
                attributes = primitive["attributes"]
                points = self.read(attributes["POSITION"])
                for weight, target in zip(
                    node.get("weights", ()), primitive.get("targets", ()), strict=True
                ):
                    points += weight * self.read(target["POSITION"])
                matrices = world(i)
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
                    palette = np.array([world(joint) for joint in skin["joints"]]) @ binds
                    joints, weights = (self.read(attributes[k]) for k in ("JOINTS_0", "WEIGHTS_0"))
                    matrices = (palette[joints] * weights[..., None, None]).sum(axis=1)
                points = (matrices @ np.c_[points, np.ones(len(points))][..., None])[:, :3, 0]
                order = self.read(primitive["indices"]) if "indices" in primitive else slice(None)
                found.append(points[order].reshape(-1, 3, 3))
        return np.concatenate(found)


def unit(vector):
    return vector / np.linalg.norm(vector)


def local(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    x, y, z, w = unit(np.array(node.get("rotation", (0, 0, 0, 1))))
    cross, matrix = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)]), np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", (1, 1, 1))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix
