// A pixel's ray through a grid of voxels. It is measured by depth along the view axis, counted from
// where the fragment lies, on the far side of the volume, which keeps that precise.
#pragma vertex_end
    gl_Position.z = 0.5 * gl_Position.w;  // The far plane shortens rays; it must not clip the box.
    v.local_from_world = inverse(transpose(mat3(x.xyz, y.xyz, z.xyz)));

#pragma pixel_declarations
vec3 far_side, ray_direction;  // An offset from the eye, and the change in it for one of depth.
float far_depth;

struct Ray {
    vec3 local, local_step;  // In the volume's own space,
    vec3 ijk, ijk_step;  // and from 0 to 1 across its box.
    vec3 size;
    mat3 ijk_from_world;
    vec2 range;  // The depths that it is seen at.
    vec3 cut;  // The normal of the clip plane that it starts on, if any.
    // It counts sheets of voxels, across the axis that it follows most.
    float sheet, speed, thickness;
};

void aim() {
    far_side = v.offset;
    far_depth = dot(depth_from_offset, vec4(far_side, 1));
    ray_direction = z_from_depth.z == 0.0 ? depth_from_offset.xyz : far_side / far_depth;
}

float z_at(float depth) {
    vec2 z = z_from_depth.xz * (far_depth + depth) + z_from_depth.yw;
    return z.x / z.y;
}

// Narrow a range of depths to where `height + slope * depth` is not negative.
void keep_above(inout vec2 range, float height, float slope) {
    if (slope > 0.0) range.x = max(range.x, -height / slope);
    else if (slope < 0.0) range.y = min(range.y, -height / slope);
    else if (height < 0.0) range.y = range.x;
}

// `clips` are the first and the end of the material's rows of clip planes. It stops at `last_z`.
Ray cast_ray(
    sampler3D voxels, mat4 to_texture, vec3 local, mat3 local_from_world, uint material, ivec2 clips,
    float last_z
) {
    Ray ray;
    ray.local = local, ray.local_step = local_from_world * ray_direction;
    ray.ijk_from_world = mat3(to_texture) * local_from_world;
    ray.ijk = (to_texture * vec4(local, 1)).xyz, ray.ijk_step = mat3(to_texture) * ray.local_step;
    ray.size = vec3(textureSize(voxels, 0).zyx);
    ray.range = vec2(depth_of(1.0) - far_depth, min(depth_of(last_z) - far_depth, 0.0));
    vec3 at = ray.ijk * ray.size, step = ray.ijk_step * ray.size, speeds = abs(step);
    for (int axis = 0; axis < 3; axis++) {
        keep_above(ray.range, at[axis] + 1e-3, step[axis]);
        keep_above(ray.range, ray.size[axis] - at[axis] + 1e-3, -step[axis]);
    }
    ray.cut = vec3(0);
    for (int row = clips.x; row < clips.y; row += 2) {
        vec3 normal = material_row(material, row).xyz;
        float first = ray.range.x;
        keep_above(ray.range, above_plane(material, row, far_side), dot(normal, ray_direction));
        if (ray.range.x > first) ray.cut = -normal;
    }
    vec3 sheets = mix(ray.size - at, at, greaterThan(step, vec3(0)));
    ray.speed = max(speeds.x, max(speeds.y, speeds.z));
    ray.sheet = speeds.x == ray.speed ? sheets.x : speeds.y == ray.speed ? sheets.y : sheets.z;
    ray.thickness = length(step) / ray.speed;
    return ray;
}

// From the slope of a field across a voxel, on the side that is seen.
vec3 normal_from(Ray ray, vec3 slope) {
    vec3 normal = (normalize(slope) * ray.size) * ray.ijk_from_world;
    normal = normalize(normal / max(abs(normal.x), max(abs(normal.y), abs(normal.z))));
    return dot(normal, ray_direction) > 0.0 ? -normal : normal;
}

#include <fields>
