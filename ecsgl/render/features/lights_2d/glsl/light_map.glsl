// Adds each light to the light map, as a quad. table.py lays out the rows.
#pragma light_vertex
uniform usamplerBuffer light_table;
out vec2 spot;  // The light reaches 1.
flat out vec4 light;  // Its colour, and half of its angle.

vec4 row(int index) {
    return uintBitsToFloat(texelFetch(light_table, 3 * gl_InstanceID + index));
}

void main() {
    spot = 2.0 * vec2((0x0E >> gl_VertexID) & 1, (0x1C >> gl_VertexID) & 1) - 1.0;
    light = row(2);
    gl_Position = vec4(row(0).xy + mat2(row(1)) * spot, 0.5, 1);
}

#pragma light_fragment
in vec2 spot;
flat in vec4 light;
layout(location = 0) out vec4 out_color;

void main() {
    float squared = dot(spot, spot), left = max(1.0 - squared, 0.0);
    // A cone fades over the outer quarter of its angle.
    float ahead = spot.x * inversesqrt(max(squared, 1e-12)), edge = cos(light.w);
    float within = (ahead - edge) / max(cos(0.75 * light.w) - edge, 1e-6);
    out_color = vec4(light.rgb * left * left * (light.w > 3.1415 ? 1.0 : smoothstep(0.0, 1.0, within)), 0);
}
