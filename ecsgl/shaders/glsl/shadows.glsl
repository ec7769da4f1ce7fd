// First two rows for each light: its first map, how many it has, and its softness; and the ladder of
// its cascades. Then five rows a map: the matrix from the world to the map's own 0 to 1, and its
// corner and size in the atlas.
#if TILED  // They run backwards from the end of a tile's rows.
#define shadow_row(row) tile_row(int(tile_rows) - 1 - (row))
#else
layout(std140) uniform Shadows { vec4 shadow_data[1024]; };
#define shadow_row(row) shadow_data[row]
#endif
uniform sampler2DShadow shadow_atlas;

vec3 facet;
float open_sky;  // In a refined picture: see render/refine/lights.py.

struct ShadowFilter_ { int taps; float stride; vec3 middle; vec2 slope; vec3 place; };

float shadow_tap_(ShadowFilter_ kernel, int x, int y) {
    vec2 apart = vec2(x, y) * kernel.stride, corner = kernel.place.xy;
    // Under a wide lens, the lift can outrun the border and reach the next map.
    vec2 uv = clamp(kernel.middle.xy + apart, corner + 0.5, corner + kernel.place.z - 0.5);
    uv *= 1.0 / vec2(textureSize(shadow_atlas, 0));
    float depth = max(kernel.middle.z + dot(kernel.slope, apart), 0.0);
    float weight = float((kernel.taps + 1 - abs(x)) * (kernel.taps + 1 - abs(y)));
    return weight * textureLod(shadow_atlas, vec3(uv, depth), 0.0);
}

float filtered_(mat4 to_map, vec4 place, vec4 point, float softness, vec3 to_light) {
    // Lift the point off its surface by about a texel, and spread the taps in that surface's
    // plane: then it cannot shadow itself, however wide they are.
    float side = place.z, size = place.w * point.w, slant = length(cross(smooth_normal, to_light));
    point += to_map * vec4((smooth_normal * (0.5 + slant) + 0.5 * to_light) * size, 0);
    vec3 centre = point.xyz / point.w, u = normalize(cross(facet, abs(facet.x) < 0.7 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    vec4 a = to_map * vec4(u * size, 0), b = to_map * vec4(cross(facet, u) * size, 0);
    vec3 plane = cross(a.xyz - centre * a.w, b.xyz - centre * b.w);
    vec2 slope = abs(dot(facet, to_light)) > 0.05 ? -plane.xy / plane.z : vec2(0);

    int taps = clamp(int(ceil(softness / 1.5)), 1, 4);  // On each side of the middle.
    // In 256ths of a texel, to which the map's corner adds exactly, wherever it is.
    vec3 middle = vec3(place.xy + round(centre.xy * side * 256.0) / 256.0, centre.z);
    ShadowFilter_ kernel = ShadowFilter_(taps, round(softness / float(taps) * 256.0) / 256.0, middle, slope / side, place.xyz);
    float lit = 0.0;
    // The inner nine are mostly all, and a loop of fixed length is unrolled.
    for (int at = 0; at < 9; at++) lit += shadow_tap_(kernel, at % 3 - 1, at / 3 - 1);
    if (taps > 1) {
        for (int y = -taps; y <= taps; y++) {
            for (int x = -taps; x <= taps; x += abs(y) < 2 && x == -2 ? 4 : 1) lit += shadow_tap_(kernel, x, y);
        }
    }
    return lit / pow(float(taps + 1), 4.0);
}

float unshadowed(int light, vec3 position, vec3 to_light) {
#ifdef BILLBOARD  // The light sees it turned another way, and that must not shadow it.
    position += to_light * 1.5 * v.radius;
#endif
    vec4 head = shadow_row(2 * light), ladder = shadow_row(2 * light + 1);
    float way = z_from_depth.z == 0.0 ? dot(depth_from_offset, vec4(v.offset, 1)) : length(v.offset);
    int at = int(head.x), first_still = at + 5 * int(ladder.w), end = at + 5 * int(head.y);
    float shade = 0.0, left = 1.0;
    do {  // Twice, where one cascade fades into the next.
        // The map is found before any tap, since pixels that are shaded together run each branch.
        vec4 place, point;
        mat4 to_map;
        float share = 0.0;
        for (; share == 0.0 && at < end; at += 5) {
            to_map = mat4(shadow_row(at), shadow_row(at + 1), shadow_row(at + 2), shadow_row(at + 3));
            place = shadow_row(at + 4), point = to_map * vec4(position, 1);
            float border = (head.z + 2.5) / place.z;
            if (point.w > 0.0 && !any(greaterThan(abs(point.xy / point.w - 0.5), vec2(0.5 - border))))
                share = at < first_still ? clamp((ladder.x - way) / (0.25 * ladder.y), 0.0, 1.0) : 1.0;
            ladder.y *= ladder.z;
            ladder.x += ladder.y;
        }
        if (share == 0.0) break;
        shade += left * share * (1.0 - filtered_(to_map, place, point, head.z, to_light));
        left *= 1.0 - share;
    } while (left > 0.0);
    return 1.0 - shade;
}
