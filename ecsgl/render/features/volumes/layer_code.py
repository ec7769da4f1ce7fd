"""The GLSL that samples, colours and stacks a key's layers."""

from ecsgl.render.features.volumes.layer_key import LayerKey
from ecsgl.shaders.key import ProgramKey


def _types(layer: LayerKey) -> tuple[str, str]:
    """The GLSL types of one value, and of those at a face's three corners."""
    return ("vec2", "mat3x2") if layer.lookup == "grid" else ("float", "vec3")


def _attributes(key: ProgramKey) -> list[tuple[str, str]]:
    """The GLSL type and the name of all that the layers have at the vertices."""
    found = []
    for i, layer in enumerate(key.layers):
        if layer.source == "values":
            found += [(_types(layer)[layer.cut], f"values_{i}")]
            found += [("vec3", f"weights_{i}")] * layer.cut
    return found


def layer_varyings(key: ProgramKey) -> list[str]:
    flat = {f"values_{i}" for i, layer in enumerate(key.layers) if layer.cut}
    return [f"{'flat ' * (name in flat)}{kind} {name}" for kind, name in _attributes(key)]


def layer_code(key: ProgramKey) -> dict[str, str]:
    """The pieces that the templates include, by name."""
    cornered = [(i, _types(one)[1]) for i, one in enumerate(key.layers) if one.labels_corners]
    corners = [min(corner, key.corners - 1) for corner in range(3)]
    stack = "".join(
        f"    color = stack(color, base, layer_{i}(at), options_{i});\n"
        for i in range(len(key.layers))
    )
    return {
        "layer_attributes": "".join(f"in {kind} in_{name};\n" for kind, name in _attributes(key)),
        "pass_values": "".join(f"    v.{name} = in_{name};\n" for _, name in _attributes(key)),
        "label_outputs": "".join(f"flat out {kind} corners_{i};\n" for i, kind in cornered),
        "pass_labels": "".join(
            f"    corners_{i} = {kind}({', '.join(f'v_in[{c}].values_{i}' for c in corners)});\n"
            for i, kind in cornered
        ),
        "layer_functions": "".join(
            _function(i, layer, own=bool(key.volume)) for i, layer in enumerate(key.layers)
        ),
        "stack_layers": stack,
        "value_at": _value_at(key.layers[0]) if key.ray_cast else "",
    }


def _value_at(volume: LayerKey) -> str:
    function = f"float value_at(vec3 ijk) {{ return {_voxel(0, volume)}; }}\n"
    return "#define GAPS\n" * volume.gaps + function


def _voxel(i: int, layer: LayerKey) -> str:
    by_hand = layer.gaps and layer.filter == "linear"
    return f"{'voxel_among_gaps' if by_hand else 'voxel'}(voxels_{i}, ijk)"


def _function(i: int, layer: LayerKey, *, own: bool) -> str:
    """`at` is in the entity's `own` space, or else an offset from the eye."""
    declarations = f"uniform vec4 options_{i};\n"
    if layer.source == "texture":
        declarations += f"uniform sampler2D image_{i};\n"
        color = f"straight(texture(image_{i}, v.uv))"
        return f"{declarations}vec4 layer_{i}(vec3 at) {{ return {color}; }}\n"
    declarations += f"uniform sampler2D palette_{i};\nuniform vec4 span_{i};\n"
    guard, value = "", f"v.values_{i}"
    between = "nearest" if layer.lookup == "labels" else "among_gaps"
    if layer.source == "volume":
        declarations += f"uniform sampler3D voxels_{i};\nuniform mat4 to_texture_{i};\n"
        declarations += f"uniform vec3 datum_{i};\n"
        at = "v.local" if layer.local else "at" if own else f"from_datum(datum_{i}, at)"
        guard = f"    vec3 ijk = (to_texture_{i} * vec4({at}, 1)).xyz;\n"
        guard += "    if (outside(ijk)) return vec4(0);\n"
        value = _voxel(i, layer)
    elif layer.cut:
        value = f"{between}({value}, v.weights_{i})"
    elif layer.labels_corners:
        declarations += f"flat in {_types(layer)[1]} corners_{i};\n"
        value = f"{between}(corners_{i}, corner_weights)"
    color = f"{layer.lookup}(palette_{i}, {value}, span_{i}, options_{i})"
    return f"{declarations}vec4 layer_{i}(vec3 at) {{\n{guard}    return {color};\n}}\n"
