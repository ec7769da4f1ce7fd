// Written out for each volume, with the number of its first layer for the at sign.
#pragma fields
// Its `strength`, or GAP.
float field_@(vec3 ijk) {
    return FIELD_@;
}

vec3 slope_@(vec3 ijk, vec3 size) {
#if GAPS_@
    float here = field_@(ijk);
    if (is_gap(here)) return vec3(0);
#endif
    vec3 slope;
    for (int axis = 0; axis < 3; axis++) {
        vec3 apart = mat3(1)[axis] / size;
        float before = field_@(ijk - apart), after = field_@(ijk + apart), stretch = 1.0;
#if GAPS_@  // Beside a gap, the other side alone gives the slope.
        if (is_gap(before) || is_gap(after)) stretch = 2.0;
        if (is_gap(before)) before = here;
        if (is_gap(after)) after = here;
#endif
        slope[axis] = clamp(stretch * (after - before), -1e9, 1e9);
    }
    return slope;
}

#pragma media
uniform float density_@;

#if JOINT
uniform mat4 placing_@;  // To its own space, from the middle of them all.
#endif

Medium medium_@(float last_z) {
#if JOINT
    vec3 local = (placing_@ * vec4(far_side - middle, 1)).xyz;
    Ray ray = cast_ray(voxels_@, to_texture_@, local, mat3(placing_@), v.material_@, CLIPS_@, last_z);
    Medium medium = medium_along(ray, v.tint_@);
#else
    Ray ray = cast_ray(voxels_@, to_texture_@, v.local, v.local_from_world, v.material, CLIPS_@, last_z);
    Medium medium = medium_along(ray, v.tint);
#endif
#if MAXIMUM_@  // All that there is of it is the sheet with the greatest value.
    float best = -1e30;
    vec2 found = vec2(0);
    for (float sheet = medium.sheet; sheet < medium.sheets.y - SLIVER; sheet++) {
        vec2 ends = vec2(max(sheet, medium.sheets.x), min(sheet + 1.0, medium.sheets.y));
        vec3 ijk = ray.ijk + ray.ijk_step * depth_at(ray, (ends.x + ends.y) / 2.0);
        float value = VALUE_@, weight = strength(value, span_@);
        if (!is_hidden(value, options_@) && weight > best) best = weight, found = ends;
    }
    medium = medium_over(ray, medium.tint, found);
#endif
    return medium;
}

vec4 color_@(Ray ray, float sheet) {
    by_strength = !bool(MAXIMUM_@);
    return paint(vec4(0), ray.local + ray.local_step * depth_at(ray, sheet), ivec2(@, LAYERS_END_@));
}

// Go on to its next sheet that holds anything, if the ray has come to the end of the last.
void advance_@(inout Medium medium, float depth, vec2 shown) {
    if (depth < medium.end) return;
    Ray ray = medium.ray;
    vec2 ends;
    vec4 color;
    float first = medium.sheet;
    do {  // A loop of its own, since pixels that are shaded together run each branch.
        ends = next_sheet(medium);
        color = color_@(ray, (ends.x + ends.y) / 2.0);
    } while (color.a < EMPTY && medium.end < NEVER);
#if SHARP_@  // Its sheets start again from its threshold's surface, or they would show as contours.
    if (ends.x > first + 0.5 && medium.end < NEVER) {
        vec2 around = vec2(ends.x - 0.5, (ends.x + ends.y) / 2.0);
        for (int i = 0; i < 4; i++) {
            float halfway = (around.x + around.y) / 2.0;
            around = color_@(ray, halfway).a < EMPTY ? vec2(halfway, around.y) : vec2(around.x, halfway);
        }
        medium.sheet = (around.x + around.y) / 2.0;
        ends = next_sheet(medium);
        color = color_@(ray, (ends.x + ends.y) / 2.0);
    }
#endif
    if (color.a < EMPTY || medium.end == NEVER) return;
    depth = depth_at(ray, (ends.x + ends.y) / 2.0);
#if MAXIMUM_@  // As opaque as it is bright, so that what lies inside shows through the dark.
    color.a = max(max(color.r, color.g), max(color.b, 1e-9));
    float clear = 1.0 - min(color.a, OPAQUE);
#else
    float clear = pow(1.0 - min(color.a * density_@, OPAQUE), ray.thickness * (ends.y - ends.x));
#endif
    color.rgb /= color.a;
#if LIT_@ && !IDS && !MAXIMUM_@
    if (bool(LIT) || (medium.clear * (1.0 - clear) > FAINT && medium.end > shown.x)) {
        vec3 slope = slope_@(ray.ijk + ray.ijk_step * depth, ray.size);
        medium.light = light_on(ray, depth, slope, bool(LIT) ? medium.light : vec3(1));
        color.rgb *= medium.light;
    }
#endif
    fill(medium, color.rgb, clear, (ends.y - ends.x) / ray.speed);
}

#pragma entering
    Medium medium@ = medium_@(limits.r);
    depth = min(depth, medium@.start);

#pragma advancing
        advance_@(medium@, depth, shown);
        glow += depth < medium@.start ? vec4(0) : medium@.glow;
        next = min(next, depth < medium@.start ? medium@.start : medium@.end);
