"""The GLSL that calls each light's own snippet."""

from ecsgl.shaders.key import LightKind


def light_code(kinds: tuple[LightKind, ...]) -> str:
    """Defines `gather_light`, which hands every light to `receive`."""
    functions, calls, start = [], [], 0
    for number, kind in enumerate(kinds):
        functions.append(_function(f"light_{number}", kind))
        count = kind.capacity if kind.capacity <= kind.UNROLLED else f"int(light_data[{start}].x)"
        calls.append(
            f"    for (int i = 0; i < {count}; i++)\n"
            f"        light_{number}({start + 1} + i * {len(kind.fields)}, position, normal);\n"
        )
        start += kind.size
    block = f"layout(std140) uniform Lights {{ vec4 light_data[{start}]; }};\n" if kinds else ""
    gather = f"void gather_light(vec3 position, vec3 normal) {{\n{''.join(calls)}}}\n"
    return "".join([block, *functions, gather])


def _function(name: str, kind: LightKind) -> str:
    fields = "".join(
        f"    {'float' if width == 1 else f'vec{width}'} {field} = "
        f"light_data[first_ + {i}].{'xyzw'[:width]};\n"
        for i, (field, width) in enumerate(kind.fields)
    )
    return (
        f"void {name}(int first_, vec3 position, vec3 normal) {{\n{fields}"
        "    vec3 direction = vec3(0), radiance = vec3(0), ambient = vec3(0);\n"
        f"    {{\n{kind.glsl}\n    }}\n"
        "    receive(normal, direction, radiance, ambient);\n}\n"
    )
