// Two triangles over one tile of a multiview, at the far plane.
#include <view>

uniform float far_z;

in ivec2 in_entry;  // The second is a tile.
flat out int tile;
out vec3 towards;

void main() {
    enter_tile(tile = in_entry.y);
    int corner = gl_VertexID < 3 ? gl_VertexID : gl_VertexID - 2;
    vec2 clip = vec2(corner % 2, corner / 2) * 2.0 - 1.0;
    mat4 rows = transpose(clip_from_offset);
    towards = rows[3].xyz == vec3(0)  // An orthographic camera's rays are parallel.
        ? depth_from_offset.xyz
        : vec3(clip, 1) * inverse(mat3(rows[0].xyz, rows[1].xyz, rows[3].xyz));
    gl_Position = vec4(clip * tile_row(7).xy + tile_row(7).zw, far_z, 1);
}
