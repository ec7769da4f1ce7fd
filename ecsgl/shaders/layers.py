"""The GLSL that samples, colours and stacks a key's layers."""

from ecsgl.shaders.key import ProgramKey
from ecsgl.shaders.layer_key import LayerKey


def _with_values(key: ProgramKey) -> list[tuple[int, str]]:
    """The number and the GLSL type of each layer that has values at the vertices."""
    layers = [(i, layer) for i, layer in enumerate(key.layers) if layer.source == "values"]
    return [(i, "vec2" if layer.lookup == "grid" else "float") for i, layer in layers]


def layer_varyings(key: ProgramKey) -> list[str]:
    return [f"{kind} value_{i}" for i, kind in _with_values(key)]


def layer_code(key: ProgramKey) -> dict[str, str]:
    """The pieces that the templates include, by name."""
    labelled = [i for i, layer in enumerate(key.layers) if layer.labels_corners]
    corners = [min(corner, key.corners - 1) for corner in range(3)]
    stack = "".join(
        f"    color = stack(color, base, layer_{i}(at), options_{i});\n"
        for i in range(len(key.layers))
    )
    return {
        "layer_attributes": "".join(f"in {kind} in_values_{i};\n" for i, kind in _with_values(key)),
        "pass_values": "".join(f"    v.value_{i} = in_values_{i};\n" for i, _ in _with_values(key)),
        "label_outputs": "".join(f"flat out vec3 labels_{i};\n" for i in labelled),
        "pass_labels": "".join(
            f"    labels_{i} = vec3({', '.join(f'v_in[{c}].value_{i}' for c in corners)});\n"
            for i in labelled
        ),
        "layer_functions": "".join(_function(i, layer) for i, layer in enumerate(key.layers)),
        "stack_layers": stack,
    }


def _function(i: int, layer: LayerKey) -> str:
    declarations = f"uniform vec4 options_{i};\n"
    if layer.source == "texture":
        declarations += f"uniform sampler2D image_{i};\n"
        color = f"straight(texture(image_{i}, v.uv))"
        return f"{declarations}vec4 layer_{i}(vec3 at) {{ return {color}; }}\n"
    declarations += f"uniform sampler2D palette_{i};\nuniform vec4 span_{i};\n"
    guard, value = "", f"v.value_{i}"
    if layer.source == "volume":
        declarations += f"uniform sampler3D voxels_{i};\nuniform mat4 to_texture_{i};\n"
        at = "v.local" if layer.local else "at"
        guard = f"    vec3 ijk = (to_texture_{i} * vec4({at}, 1)).xyz;\n"
        guard += "    if (outside(ijk)) return vec4(0);\n"
        value = f"voxel(voxels_{i}, ijk)"
    elif layer.labels_corners:
        declarations += f"flat in vec3 labels_{i};\n"
        value = f"nearest(labels_{i})"
    color = f"{layer.lookup}(palette_{i}, {value}, span_{i}, options_{i})"
    return f"{declarations}vec4 layer_{i}(vec3 at) {{\n{guard}    return {color};\n}}\n"
