// A march through several volumes has no box to draw. One triangle covers the ball that holds them.
#pragma vertex
#include <view>

uniform usamplerBuffer entity_table;
uniform vec3 middle;
uniform float reach;

out Varyings {
    #include <varyings>
} v;

// As in vertex.glsl. `own` is a slot, and the material that takes the place of its own, or -1.
void look_up(ivec2 own, out uint material, out vec4 tint) {
    uvec4 tail = texelFetch(entity_table, 3 * own.x + 2);
    material = own.y < 0 ? tail.w : uint(own.y);
    tint = vec4(tail.y & 0xffffu, tail.y >> 16, tail.z & 0xffffu, tail.z >> 16) / 65535.0;
    tint *= material_row(material, 0);
}

#include <owners>

void main() {
    vec2 low = vec2(1), high = vec2(-1);
    for (int i = 0; i < 8; i++) {
        vec3 corner = middle + reach * (2.0 * vec3(ivec3(i, i >> 1, i >> 2) & 1) - 1.0);
        vec4 clip = clip_from_offset * vec4(corner, 1);
        low = min(low, clip.w > 0.0 ? clip.xy / clip.w : vec2(-1));
        high = max(high, clip.w > 0.0 ? clip.xy / clip.w : vec2(1));
    }
    low = max(low, -1.0), high = min(high, 1.0);
    vec2 place = mix(low, high, vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0);
    gl_Position = vec4(place, 0.5, 1);
    // The point behind them all that is seen there is where three planes meet.
    mat4 rows = transpose(clip_from_offset);
    vec4 x = rows[0] - place.x * rows[3], y = rows[1] - place.y * rows[3];
    x /= length(x.xyz), y /= length(y.xyz);
    vec3 heights = vec3(-x.w, -y.w, dot(depth_from_offset.xyz, middle) + 1.01 * reach);
    v.offset = heights * inverse(mat3(x.xyz, y.xyz, depth_from_offset.xyz));
    #include <looking_up>
}
