// Adds each light to the light map, as a quad. table.py lays out the rows.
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
