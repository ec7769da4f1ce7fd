// Spheres and tubes as impostors: a quad around a capsule, in which each pixel casts a ray at it.
// A sphere is a capsule whose ends are one.
#pragma vertex_end
    v.capsule = vec4(offset, world_size / 2.0);
#ifdef WORLD_SIZE_ROW  // However far it is, it covers a pixel's centre.
    v.width = CORNERS == 1 ? 1.42 : 1.0;
#else
    v.width = material_row(material, 1)[CORNERS == 1 ? 0 : 1] * pixel_ratio;
#endif

#pragma primitive_declarations
// Where a ball around a point begins and ends along an axis of the screen: slopes, in perspective.
vec2 ball_span(vec3 centre, vec3 axis) {
    float x = dot(centre, axis), z = depth_at(centre), pixel = pixel_at(z);
    float r = max(v.capsule.w, 0.5 * v.width * pixel) + 0.5 * pixel;
    if (z_from_depth.z == 0.0) return x + vec2(-r, r);
    x /= z, r = min(r / z, 0.9999);
    return clamp((x + vec2(-r, r) * sqrt(x * x + 1.0 - r * r)) / (1.0 - r * r), -100.0, 100.0);
}

// Whether both balls are beyond one side of the view.
bool out_of_view(vec3 p, vec3 q) {
    mat4 rows = transpose(clip_from_offset);
    float r = max(v.capsule.w, (0.5 * v.width + 1.0) * pixel_at(max(depth_at(p), depth_at(q))));
    bool beyond = false;
    for (int i = 0; i < 4; i++) {
        vec4 side = rows[3] + (i < 2 ? rows[i % 2] : -rows[i % 2]);
        beyond = beyond || max(dot(side, vec4(p, 1)), dot(side, vec4(q, 1))) < -r * length(side.xyz);
    }
    return beyond;
}

#pragma primitive_main
    int i = nth % 4;
    a = nth / 4, b = (a + 1) % SIDES;
#if LINES
    Smooth end = keep_corner(b);
    vec3 q = v.capsule.xyz;
    bool hidden = run_corner(a) == vec4(2, 2, 2, 1);
#else
    bool hidden = run_corner(a) == vec4(2, 2, 2, 1);
    vec3 q = v.capsule.xyz;
#endif
    // What is nearer than its own radius fills half the view, and what is behind has no place in it.
    bool perspective = z_from_depth.z != 0.0;
    vec3 p = v.capsule.xyz;
    float nearest = perspective ? max(depth_of(1.0), 1.001 * v.capsule.w) : depth_of(1.0) - v.capsule.w;
    float before = depth_at(p) - nearest, after = depth_at(q) - nearest, cut = before / (before - after);
    hidden = hidden || max(before, after) < 0.0 || out_of_view(p, q);
    float start = before < 0.0 ? cut : 0.0, stop = after < 0.0 ? cut : 1.0;
    vec3 from = mix(p, q, start), to = mix(p, q, stop), ahead = depth_from_offset.xyz;
    vec3 right = normalize(clip_axes()[0]), up = normalize(clip_axes()[1]);
    vec3 apart = perspective ? to / depth_at(to) - from / depth_at(from) : to - from;
    vec2 run = apart * mat2x3(right, up);
    run = length(run) > 1e-3 * pixel_at(1.0) ? normalize(run) : vec2(1, 0);
    vec3 along = run.x * right + run.y * up, across = run.x * up - run.y * right;
    vec4 first = vec4(ball_span(from, along), ball_span(from, across));
    vec4 last = vec4(ball_span(to, along), ball_span(to, across));
    vec3 corner = along * (i < 2 ? min(first.x, last.x) : max(first.y, last.y))
        + across * (i % 2 == 0 ? min(first.z, last.z) : max(first.w, last.w));
    t = i < 2 ? start : stop;
#if LINES
    move_to(end, t);
    v.axis = q - p, v.share = t;
#endif
    float depth = dot(ahead, i < 2 ? from : to);
    v.offset = perspective ? (ahead + corner) * depth : ahead * depth + corner;
    gl_Position = clip_from_offset * vec4(v.offset, 1);
    gl_Position.z = 0.5 * gl_Position.w;  // Each pixel has a depth of its own, and is clipped by it.
    if (hidden) gl_Position = vec4(2, 2, 2, 1);

#pragma pixel_declarations
#include <sizes>

uniform float sink;  // Depth bias, in pixels. The driver's does not reach a depth that is written.

float z_at(float depth) {
    return (z_from_depth.x * depth + z_from_depth.y) / (z_from_depth.z * depth + z_from_depth.w);
}

// The normal of a ball where a ray meets it, some radii aside from its centre.
vec3 ball_normal(vec3 aside, vec3 ray) {
    return aside / max(length(aside), 1.0) - ray * sqrt(max(1.0 - dot(aside, aside), 0.0));
}

#pragma pixel_start
    // Seen along the ray, `aside` leads from the axis to this pixel.
    vec3 ray = -normalize(towards_eye()), centre = v.capsule.xyz, aside = v.offset - centre;
    aside -= ray * dot(aside, ray);
#if LINES
    vec3 run = v.axis - ray * dot(v.axis, ray);
    float squared = max(dot(run, run), 1e-36), closest = dot(aside, run) / squared;
#else
    const vec3 run = vec3(0);
    const float closest = 0.0;
#endif
    float share = clamp(closest, 0.0, 1.0);
#if LINES
    centre += share * v.axis;
#endif
    float pixel = pixel_at(max(depth_at(centre), depth_of(1.0)));
    float radius = max(v.capsule.w, 0.5 * v.width * pixel);
    float inside = (radius - length(aside - share * run)) / pixel;
#if LINES  // The ray enters by the ball whose centre is abreast of where it meets the cylinder.
    vec3 miss = aside - closest * run;
    float chord = sqrt(max(radius * radius - dot(miss, miss), 0.0)) * inversesqrt(squared);
    float slant = dot(v.axis, ray) * inversesqrt(max(dot(v.axis, v.axis), 1e-36));
    share = clamp(closest - chord * slant, 0.0, 1.0);
    centre = v.capsule.xyz + share * v.axis, aside -= share * run;
    // The quad outruns the segment, so its colours and values are moved to that ball's.
    vec2 slope = vec2(dFdx(v.share), dFdy(v.share));
    vec2 slide = (share - v.share) * slope / max(dot(slope, slope), 1e-20);
  #define SLIDE(value) value += slide.x * dFdx(value) + slide.y * dFdy(value)
    #include <slide_varyings>
#endif
    vec3 outward = ball_normal(aside / radius, ray);
    v.offset = centre + radius * outward;
#if HAS_NORMAL && ROUNDED && STAMPED  // The first segment at a joint shows, so its cap must not.
    v.normal = ball_normal((miss + chord * slant * run) / radius, ray);
#elif HAS_NORMAL && ROUNDED
    v.normal = outward;
#endif

#pragma pixel_end
    float z = z_at(depth_at(v.offset) + sink * pixel);
    // A size in pixels is in no bounds, so the near plane, which is fitted to those, does not cut it.
    float clipped = v.capsule.w > 0.5 * v.width * pixel ? depth_at(v.offset) : depth_at(centre);
    if (!covered(inside) || clipped < depth_of(1.0) || z_at(clipped) < 0.0) discard;
    z = depth_at(v.offset) < depth_of(1.0) ? 1.0 : max(z, 0.0);
    gl_FragDepth = z;
