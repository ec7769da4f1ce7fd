// The fragment moves to where its ray first crosses the level. From there on it is any mesh's.
#pragma pixel_declarations
#undef CLIP_ROW  // They shorten the ray instead.
uniform vec2 level;  // A value, and whether there is one.

float above_level(Ray ray, float depth) {
    float field = field_0(ray.ijk + ray.ijk_step * depth);
    return is_gap(field) ? -1.0 : field - (level.y > 0.0 ? strength(level.x, span_0) : 0.5);
}

// Depths on either side of the first crossing, the inner one first. They are equal if there is none.
vec2 crossing(Ray ray, bool inside) {
    vec2 ends = ray.range.xx;
    bool crossed = false;
    // Twice in a sheet of voxels, and so at their centres, where they have their peaks.
    for (float sheet = floor(2.0 * (ray.sheet + ends.x * ray.speed)) / 2.0; !crossed && ends.y < ray.range.y;) {
        sheet += 0.5;
        ends = vec2(ends.y, min((sheet - ray.sheet) / ray.speed, ray.range.y));
        crossed = above_level(ray, ends.y) >= 0.0 != inside;
    }
    if (!crossed) return vec2(0);
    if (!inside) ends = ends.yx;
    for (int i = 0; i < 8; i++) {
        float middle = (ends.x + ends.y) / 2.0;
        ends = above_level(ray, middle) >= 0.0 ? vec2(middle, ends.y) : vec2(ends.x, middle);
    }
    return ends;
}

#pragma pixel_start
    aim();
    Ray ray = cast_ray(voxels_0, to_texture_0, v.local, v.local_from_world, v.material, CLIPS_0, 0.0);
    bool met = ray.range.x < ray.range.y, inside = above_level(ray, ray.range.x) >= 0.0;
    bool capped = inside && ray.cut != vec3(0);  // A clip plane cuts it as a solid.
    float hit = ray.range.x;
    if (met && !capped) {
        vec2 ends = crossing(ray, inside);
        met = ends.x != ends.y, hit = 2.0 * ends.x - ends.y;  // Safely in a voxel of the inside.
    }
    v.offset = far_side + ray_direction * hit;
    v.local = ray.local + ray.local_step * hit;
    first_layer = int(!(capped || bool(OWN_COLORS)));
#if HAS_NORMAL
    vec3 slope = slope_0(ray.ijk + ray.ijk_step * hit, ray.size);
    v.normal = capped ? ray.cut : length(slope) > 1e-12 ? normal_from(ray, slope) : -ray_direction;
#endif
#if CASTING  // A polygon offset does not reach a depth that is written.
    hit += 1.0 / (ray.speed * ray.thickness);
#endif
    gl_FragDepth = z_at(hit);

#pragma pixel_end
    if (!met) discard;
