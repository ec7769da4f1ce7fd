// Between pixels and the world's units.
#pragma sizes
// The view's right and its up, each as long as the lens magnifies along it.
mat2x3 clip_axes() {
    mat3 rows = transpose(mat3(clip_from_offset));
    vec3 ahead = depth_from_offset.xyz;  // An off-centre lens has some of this in both.
    return mat2x3(rows[0] - ahead * dot(rows[0], ahead), rows[1] - ahead * dot(rows[1], ahead));
}

// The height of a pixel at a depth.
float pixel_at(float depth) {
    return 2.0 * (z_from_depth.z * depth + z_from_depth.w) / (length(clip_axes()[1]) * view_size.y);
}

float depth_at(vec3 offset) {
    return dot(depth_from_offset, vec4(offset, 1));
}

#pragma vertex_declarations
#include <sizes>

float world_size = 0.0;

#pragma vertex_end
#ifdef WORLD_SIZE_ROW  // By the least scale, so that it stays within the entity's bounds.
    vec3 scales = sqrt(x.xyz * x.xyz + y.xyz * y.xyz + z.xyz * z.xyz);
    world_size = material_row(material, WORLD_SIZE_ROW).x * min(scales.x, min(scales.y, scales.z));
  #ifdef HAS_ROWS
    world_size *= min(abs(row_scale.x), min(abs(row_scale.y), abs(row_scale.z)));
  #endif
#endif
