// KHR_materials_transmission, with thickness and attenuation. Glass shows the backdrop, a copy of
// the picture so far: see render/passes/transmission.py.
#pragma vertex_end
#if TRANSMITS || LETS_THROUGH
    v.scale = length(normalize(normal + 1e-12) * mat3(x.xyz, y.xyz, z.xyz));
#endif

#pragma pixel_declarations
#if TRANSMITS || LETS_THROUGH
float glass_transmission() {
    float share = v.transmission_factors.x;
  #if TRANSMISSION_MAP
    share *= texture(transmission_map, transmission_uv()).r;
  #endif
    return share;
}

float glass_thickness() {
    float thickness = v.thickness_factors.w * v.scale;
  #if THICKNESS_MAP
    thickness *= texture(thickness_map, thickness_uv()).g;
  #endif
    return thickness;
}

// The far side is unknown. Where the surface is flat for its thickness it is taken for a slab's (0),
// and where it is curved, for a ball's (1).
float roundness(vec3 normal, float thickness) {
    vec2 turns = vec2(length(dFdx(normal)), length(dFdy(normal)));
    turns /= max(vec2(length(dFdx(v.offset)), length(dFdy(v.offset))), 1e-30);
    return bool(FLAT) ? 0.0 : smoothstep(0.1, 1.0, max(turns.x, turns.y) * thickness);
}
#endif
#if LETS_THROUGH
uniform float shadow_cutoff;
#endif

#pragma pixel_end
#if LETS_THROUGH  // Light that is absorbed, or bent aside as by a ball's rim, leaves a shadow.
    float thickness = glass_thickness(), ball = roundness(smooth_normal, thickness);
    float outer = acos(min(abs(dot(smooth_normal, normalize(towards_eye()))), 1.0));
    float inner = asin(sin(outer) / max(v.transmission_factors.y, 1.0));
    float path = thickness * mix(1.0 / max(cos(inner), 0.1), cos(inner), ball);
    vec3 left = s.color.rgb * exp(-v.thickness_factors.rgb * path);
    // A shadow has no colour. Its brightest part counts for half, so that a red pane lets light in.
    float passes = mix(dot(left, vec3(1.0 / 3.0)), max(left.r, max(left.g, left.b)), 0.5);
    passes *= glass_transmission() * (1.0 - s.metallic);
    if (passes * (1.0 - smoothstep(0.1, 0.9, 2.0 * (outer - inner) * ball)) > shadow_cutoff) discard;
#endif

#pragma lobe_declarations
#if TRANSMITS
uniform sampler2D backdrop_color, backdrop_nearness;  // The second holds 1 / depth.
uniform vec4 late_background;  // What a tone map will put where the picture is clear.

float transmission, glass_ior, glass_path, glass_scatter;
vec3 glass_tint;
vec4 beyond;
vec3 exit_point, exit_ray;  // Where the eye's ray leaves the glass, and which way.

float depth_at(vec3 offset) {
    return dot(depth_from_offset, vec4(offset, 1));
}

vec2 on_screen(vec3 offset) {
    vec4 clip = clip_from_offset * vec4(offset, 1);
    return 0.5 + 0.5 * clip.xy / max(clip.w, 1e-6 * abs(depth_at(v.offset)));
}

float nearness_at(vec2 uv) {
    return texelFetch(backdrop_nearness, ivec2(clamp(uv * view_size, vec2(0), view_size - 1.0)), 0).r;
}

void cross_glass(float thickness) {
    float ball = roundness(smooth_normal, thickness);
    vec3 front = faceforward(s.normal, -to_eye, s.normal), inside = refract(-to_eye, front, 1.0 / glass_ior);
    float cosine = max(-dot(front, inside), 0.1);
    glass_path = thickness * mix(1.0 / cosine, cosine, ball);
    // How far a microfacet's tilt turns the ray, which is more at a slant. Each side adds as much.
    float outer = max(dot(front, to_eye), 0.1), turn = (glass_ior * cosine - outer) * inversesqrt(outer);
    glass_scatter = 1.414 * clamp(turn, 0.0, 2.0) * s.roughness * s.roughness;
    exit_point = v.offset + inside * glass_path;
    vec3 back = normalize(mix(front, -reflect(front, inside), ball));
    exit_ray = normalize(refract(inside, back, glass_ior) + 1e-4 * inside);
}

// Whether the ray has gone into the backdrop. What is in front of the glass does not stop it.
bool is_buried(vec3 point) {
    float nearness = nearness_at(on_screen(point));
    return nearness * depth_at(point) > 1.0 && nearness * depth_at(v.offset) < 1.0;
}

// March in steps that grow to the horizon, then halve the one that hit. `hidden` says that the ray
// only went behind something, and so stopped at its silhouette.
vec3 first_hit(float thickness, out float hidden) {
    const int STEPS = 16, HALVINGS = 8;
    float reach = thickness + 0.1 * depth_at(v.offset), at = 0.0, stride = 0.999 / float(STEPS);
    bool hit = false;
    for (int i = 0, left = HALVINGS; i < STEPS + HALVINGS && left > 0 && (hit || i < STEPS); i++) {
        float next = at + stride;
        if (is_buried(exit_point + exit_ray * reach * next / (1.0 - next))) hit = true;
        else at = next;
        if (hit) stride *= 0.5, left--;
    }
    float past = min(at + 2.0 * stride, 0.999);
    vec3 within = exit_point + exit_ray * reach * past / (1.0 - past);
    hidden = hit ? smoothstep(1.005, 1.03, nearness_at(on_screen(within)) * depth_at(within)) : 0.0;
    return exit_point + exit_ray * reach * at / (1.0 - at);
}

// The radius in pixels over which rough glass scatters a ray by the time that it is at a depth.
float scatter(float depth) {
    float way = max(depth - depth_at(exit_point), 0.0) + 0.35 * glass_path;
    vec3 upward = vec3(clip_from_offset[0].y, clip_from_offset[1].y, clip_from_offset[2].y);
    float focus = 0.5 * view_size.y * length(cross(upward, depth_from_offset.xyz));
    return glass_scatter * way * focus / (z_from_depth.z * depth + z_from_depth.w);
}

// Taps on a spiral, at GGX's quantiles. Each is blurred enough to meet its neighbours.
vec4 blurred_backdrop(vec2 uv, float footprint) {
    float horizon = 100.0 * depth_at(v.offset);
    float nearness = textureLod(backdrop_nearness, uv, log2(max(0.5 * scatter(horizon), 1.0))).r;
    float radius = scatter(1.0 / max(nearness, 1.0 / horizon));
    vec4 sum = vec4(0);
    for (int i = 0; i < 6; i++) {
        float share = (float(i) + 0.5) / 6.0, apart = radius * sqrt(share / (1.0 - share));
        vec2 by = apart * vec2(cos(2.4 * float(i)), sin(2.4 * float(i))) / view_size;
        float level = log2(max(max(apart, 0.7 * radius), footprint));
        sum += textureLod(backdrop_color, uv + by, level) + textureLod(backdrop_color, uv - by, level);
    }
    return sum / 12.0;
}

// What the eye's ray finds beyond the glass, with premultiplied alpha.
vec4 seen_through(float thickness) {
    vec2 own = on_screen(v.offset), uv = own;
    float hidden = 0.0;
    if (thickness > 0.0) uv = on_screen(first_hit(thickness, hidden));
    // What is out of view is the sky, or else a blur of the edge. What is in front is not seen again.
    float lost = smoothstep(0.5, 0.8, max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
    vec2 apart = vec2(length(dFdx(uv) * view_size), length(dFdy(uv) * view_size));
    vec2 by = 1.0 / view_size;  // A filtered texel has some of its neighbours.
    if (max(nearness_at(uv - by), nearness_at(uv + by)) * depth_at(v.offset) > 1.0) uv = own;
    vec4 seen = blurred_backdrop(uv, clamp(sqrt(apart.x * apart.y), 1.0, 4.0) + view_size.y * (lost / 8.0 + hidden / 40.0));
  #if FOG  // The fog before the glass is in the backdrop, and is about to be added again.
    float left = max(fog_left(), 1e-3);
    seen.rgb = max(seen.rgb - fog_color.rgb * seen.a * (1.0 - left), 0.0) / left;
  #endif
  #if HAS_SKY
    seen = mix(seen, vec4(light_from(exit_ray, 0.7 * s.roughness), 1), lost);
  #endif
    return seen;
}
#endif

#pragma lobe_start
#if TRANSMITS
    transmission = glass_transmission();
    glass_ior = max(v.transmission_factors.y, 1.0);
    float thickness = glass_thickness();
    cross_glass(thickness);
    glass_tint = s.color.rgb * exp(-v.thickness_factors.rgb * glass_path);
#endif

#pragma direct_base
#if TRANSMITS  // A light behind it shines as its mirror image would be reflected.
    vec3 image = reflect(to_light, s.normal);
    float frost = s.roughness * sqrt(min(2.0 * glass_ior - 2.0, 1.0));
    float glare = ggx(s.normal, image, normalize(image + to_eye + 1e-9), frost);
    under *= 1.0 - transmission;
    if (dot(s.normal, image) > 0.0) {
        float mirrored = 1.0;
  #ifdef SPECULAR_ROW
        mirrored = dielectric_f90;
  #endif
        mirrored = mix(max3(dielectric_f0), mirrored, schlick(dot(to_eye, normalize(image + to_eye))));
        under = transmission * glass_tint * glare * dot(s.normal, image) * (1.0 - mirrored);
        dielectric = vec3(0);
    }
#endif

#pragma ambient_base
#if TRANSMITS
    // A solid's far side turns back as much as its near side did, and lets other light in instead.
    float clear = 1.0 - max3(dielectric), far_side = thickness > 0.0 ? clear : 1.0;
    under = mix(under, diffuse_light * glass_tint * (1.0 - far_side) * clear / max(passes, 1e-6), transmission);
    behind = glass_tint * transmission * clear * far_side * (1.0 - s.metallic);
    beyond = seen_through(thickness);
#endif

#pragma after_lighting
#if TRANSMITS  // Where nothing is behind it, it stays as clear as one alpha can say.
    float grey = mix(dot(behind, vec3(1.0 / 3.0)), -max3(-behind), late_background.a);
    lit += behind * beyond.rgb + (1.0 - beyond.a) * (behind - grey) * late_background.rgb;
    covers *= 1.0 - min(grey, 1.0) * (1.0 - beyond.a);
#endif
