// One march through any number of volumes. Each is sampled once in each of its sheets of voxels, at
// the centre, and is taken to be even within it. Where they overlap, they mix as gases do.
#pragma fragment
#include <pixel>
#include <surface>
#if LIT
#include <lighting>
#endif

// The depth buffer; or the same in red, with where this stretch of the rays ends and starts in green
// and alpha: see compositing.py.
uniform sampler2D scene_depth;
#if JOINT
uniform vec3 middle;
#endif

const float NEVER = 1e30, SLIVER = 2e-3, EMPTY = 1e-4, FAINT = 0.002, OPAQUE = 0.99999;

// A volume, at the sheet that the ray is in or is coming to.
struct Medium {
    Ray ray;
    vec4 tint;
    vec2 sheets;  // All that are seen.
    float sheet;  // The next one.
    float start, end;  // The depths of this one.
    vec4 glow;  // The light that it gives, and the share that it absorbs, for one of depth.
    float clear;  // What it has let through so far, but for its tint.
    vec3 light;  // On the last surface in it.
};

float depth_at(Ray ray, float sheet) {
    return (sheet - ray.sheet) / ray.speed;
}

Medium medium_over(Ray ray, vec4 tint, vec2 sheets) {
    float start = sheets.x < sheets.y ? depth_at(ray, sheets.x) : NEVER;
    return Medium(ray, tint, sheets, floor(sheets.x + SLIVER), start, start, vec4(0), 1.0, vec3(1));
}

Medium medium_along(Ray ray, vec4 tint) {
    return medium_over(ray, tint, ray.range.x < ray.range.y ? ray.sheet + ray.range * ray.speed : vec2(0));
}

// Its two ends. It is empty until it is filled.
vec2 next_sheet(inout Medium medium) {
    vec2 ends = vec2(max(medium.sheet, medium.sheets.x), min(medium.sheet + 1.0, medium.sheets.y));
    bool more = medium.sheet++ < medium.sheets.y - SLIVER && medium.clear > FAINT;
    medium.start = more ? depth_at(medium.ray, ends.x) : NEVER;
    medium.end = more ? depth_at(medium.ray, ends.y) : NEVER;
    medium.glow = vec4(0);
    return ends;
}

// A tint's alpha fades the volume as a whole, so however dense it is, the rest comes through.
void fill(inout Medium medium, vec3 color, float clear, float depths) {
    vec2 through = 1.0 - medium.tint.a + medium.tint.a * medium.clear * vec2(1, clear);
    medium.clear *= clear;
    medium.glow = vec4(color * medium.tint.rgb, 1) * log2(through.x / max(through.y, 1e-12)) / depths;
}

// Light shades whatever is enough of a surface to have a slope. The rest has the light `before`.
vec3 light_on(Ray ray, float depth, vec3 slope, vec3 before) {
    float steepness = length(slope);
    if (!(steepness > 1e-4)) return before;
    smooth_normal = normal_from(ray, slope);
#if LIT
    v.offset = far_side + ray_direction * depth;
    s = Surface(vec4(1), smooth_normal, vec3(0), 0.0, 1.0, 1.0);
    direct = diffuse_light = vec3(0);
    return mix(before, lit_color(), smoothstep(0.0, 0.05, steepness));
#else  // In a view with no lights of its own, there is one at the eye.
    float facing = -dot(smooth_normal, normalize(ray_direction));
    return vec3(mix(1.0, 0.15 + 1.15 * facing, smoothstep(0.0, 0.15, steepness)));
#endif
}

#include <media>

void main() {
    #include <copy_varyings>
    aim();
#if IDS
    vec4 limits = vec4(0, 0, 0, 1);
#else
    vec4 limits = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0);
#endif
    if (limits.a <= limits.g) discard;
    vec2 shown = vec2(depth_of(limits.a), depth_of(limits.g)) - far_depth;
    float depth = NEVER, left = 1.0, hit = 0.0, most = 0.0;
    #include <entering>
    vec4 total = vec4(0);
    // What lies before the stretch is marched too, since it may hide all of that.
    while (depth < min(shown.y, 0.0) && left > (bool(IDS) ? 0.5 : FAINT)) {
        float next = depth < shown.x ? shown.x : min(shown.y, 0.0);
        vec4 glow = vec4(0);
        #include <advancing>
        if (glow.a > 0.0 && next > depth) {
            float alpha = 1.0 - exp2(glow.a * (depth - next)), weight = left * alpha;
            if (bool(IDS) || depth >= shown.x) total += (1.0 - total.a) * alpha * glow / glow.a;
            left -= weight;
            if (weight > most || left <= 0.5) most = weight, hit = (depth + next) / 2.0;
        }
        depth = max(depth, next);
    }

#if IDS
    // A haze gives way to what is behind it. Before nothing it can be picked, but is in no mask.
    bool haze = total.a < 0.5;
    if (total.a < INVISIBLE || haze && bool(PEELS)) discard;
    out_ids = uvec4(v.ids.x, uint(first_face) | uint(haze) << 31, v.ids.yz);
  #if NORMALS
    out_normal = vec4(0);
  #endif
    out_depth = far_depth + hit;
    gl_FragDepth = haze ? 0.0 : z_at(hit);
#else
    out_color = vec4(min(total.rgb, brightest * total.a), total.a);
#endif
}
