// Drawn on the far side of a volume's box. A ray is measured by its depth along the view axis.
#pragma vertex_end
    gl_Position.z = 0.5 * gl_Position.w;  // The far plane shortens rays; it must not clip the box.
    v.local_from_world = inverse(transpose(mat3(x.xyz, y.xyz, z.xyz)));

#pragma fragment
#include <pixel>

uniform sampler2D scene_depth;
uniform float density;

// Narrow a range of depths to where `height + slope * depth` is not negative.
void keep_above(inout vec2 range, float height, float slope) {
    if (slope > 0.0) range.x = max(range.x, -height / slope);
    else if (slope < 0.0) range.y = min(range.y, -height / slope);
    else if (height < 0.0) range.y = range.x;
}

#include <value_at>

// A light at the eye, on whatever is enough of a surface to have a slope.
float shade(vec3 ijk, vec3 size, vec3 direction) {
#if GAPS
    float here = value_at(ijk);
    if (is_gap(here)) return 1.0;  // Only an overlay shows here.
#endif
    vec3 slope;
    for (int axis = 0; axis < 3; axis++) {
        vec3 apart = mat3(1)[axis] / size;
        float before = value_at(ijk - apart), after = value_at(ijk + apart), stretch = 1.0;
#if GAPS  // Beside a gap, the other side alone gives the slope.
        if (is_gap(before) || is_gap(after)) stretch = 2.0;
        if (is_gap(before)) before = here;
        if (is_gap(after)) after = here;
#endif
        slope[axis] = clamp(stretch * (strength(after, span_0) - strength(before, span_0)), -1e9, 1e9);
    }
    float steepness = length(slope);
    if (!(steepness > 1e-4)) return 1.0;
    vec3 normal = normalize((slope * size) * (mat3(to_texture_0) * v.local_from_world));
    float facing = abs(dot(normal, normalize(direction)));
    return mix(1.0, 0.15 + 1.15 * facing, smoothstep(0.0, 0.15, steepness));
}

void main() {
    float far = dot(depth_from_offset, vec4(v.offset, 1));
    vec3 direction = z_from_depth.z == 0.0 ? depth_from_offset.xyz : v.offset / far;
    vec3 local_step = v.local_from_world * direction;
    vec3 size = vec3(textureSize(voxels_0, 0).zyx);
    vec3 exit = (to_texture_0 * vec4(v.local, 1)).xyz * size;
    vec3 step = mat3(to_texture_0) * local_step * size;

    // From here on, depths count from the far side, which keeps them precise.
    vec2 range = vec2(depth_of(1.0) - far, min(depth_of(0.0) - far, 0.0));
    for (int axis = 0; axis < 3; axis++) {
        keep_above(range, exit[axis] + 1e-3, step[axis]);
        keep_above(range, size[axis] - exit[axis] + 1e-3, -step[axis]);
    }
#ifdef CLIP_ROW
    for (int i = 0; i < CLIP_ROWS; i += 2) {
        vec4 plane = material_row(v.material, CLIP_ROW + i);
        keep_above(range, above_plane(v.material, CLIP_ROW + i, v.offset), dot(plane.xyz, direction));
    }
#endif
#if !IDS
    range.y = min(range.y, depth_of(texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r) - far);
#endif
    if (!(range.x < range.y)) discard;

    // One sample in each sheet of voxels across the axis that the ray follows most, at its centre.
    vec3 speeds = abs(step);
    int axis = speeds.x >= max(speeds.y, speeds.z) ? 0 : speeds.y >= speeds.z ? 1 : 2;
    float origin = step[axis] > 0.0 ? exit[axis] : size[axis] - exit[axis], speed = speeds[axis];
    vec2 sheets = origin + range * speed;
    float thickness = length(step) / speed;

    vec4 total = vec4(0);
    float hit = 0.0, best = -1e30;
    for (float sheet = floor(sheets.x + 2e-3); sheet < sheets.y - 2e-3; sheet++) {
        float from = max(sheet, sheets.x), to = min(sheet + 1.0, sheets.y);
        float depth = ((from + to) / 2.0 - origin) / speed;
        vec3 ijk = (exit + step * depth) / size;
#if MAXIMUM
        float value = value_at(ijk), weight = strength(value, span_0);
        if (is_hidden(value, options_0)) continue;
#else
        vec4 color = paint(vec4(0), v.local + local_step * depth);
        if (color.a < 1e-4) continue;
        float weight = (1.0 - total.a) * (1.0 - pow(1.0 - min(color.a * density, 0.99999), thickness * (to - from)));
        float light = !bool(IDS) && weight > 0.002 ? shade(ijk, size, direction) : 1.0;
        total += weight * vec4(light * color.rgb / color.a, 1);
#endif
        if (weight > best) {
            best = weight;
            hit = depth;
        }
#if !MAXIMUM
        if (bool(IDS) && total.a >= 0.5) hit = depth;
        if (total.a >= (bool(IDS) ? 0.5 : 0.998)) break;
#endif
    }
#if MAXIMUM  // As opaque as it is bright, so that what lies inside shows through the dark.
    if (best > -1e30) total = paint(vec4(0), v.local + local_step * hit);
    total.a = max(total.r, max(total.g, total.b));
#endif
    total *= vec4(v.tint.rgb, 1) * v.tint.a;

#if IDS
    if (total.a < INVISIBLE) discard;
    out_ids = uvec4(v.ids.x, first_face, v.ids.yz);
  #if NORMALS
    out_normal = vec4(0);
  #endif
    out_depth = far + hit;
    vec2 z = z_from_depth.xz * out_depth + z_from_depth.yw;
    gl_FragDepth = total.a >= 0.5 ? z.x / z.y : 0.0;  // A haze gives way to what is behind it.
#else
    out_color = total;
#endif
}
