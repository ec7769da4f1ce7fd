// Light on the surface `s`. Radiance is in units in which 1 makes a white matt surface white.
vec3 direct = vec3(0), diffuse_light = vec3(0), mirrored_light = vec3(0);

#if PHYSICAL
uniform sampler2D reflectance;
vec3 to_eye, dielectric_f0 = vec3(0.04);
vec3 behind = vec3(0);  // The share that comes through of what is behind it.

float max3(vec3 color) {
    return max(color.r, max(color.g, color.b));
}

float schlick(float cosine) {
    return pow(clamp(1.0 - abs(cosine), 0.0, 1.0), 5.0);
}

// The microfacets' distribution and visibility, times pi.
float ggx(vec3 normal, vec3 to_light, vec3 halfway, float roughness) {
    float nl = max(dot(normal, to_light), 0.0), nv = max(abs(dot(normal, to_eye)), 1e-4);
    vec3 off_axis = cross(normal, halfway);  // 1 - (N.H)^2 would lose a sharp highlight.
    float nh = dot(normal, halfway), a2 = max(pow(roughness, 4.0), 1e-6);
    float spread = dot(off_axis, off_axis) + nh * nh * a2;
    float masking = nv * sqrt(a2 + (1.0 - a2) * nl * nl) + nl * sqrt(a2 + (1.0 - a2) * nv * nv);
    return a2 / (spread * spread * 2.0 * masking);
}

// In a table of what a lobe returns of even light.
vec4 look_up(sampler2D table, float cosine, float roughness) {
    vec2 size = vec2(textureSize(table, 0)), at = vec2(sqrt(min(cosine, 1.0)), roughness);
    return textureLod(table, (at * (size - 1.0) + 0.5) / size, 0.0);
}

// With antialiasing, a pixel's centre may lie past the silhouette, where the normal looks away.
// `centroid` would mend that too, but on Mesa it depends on what has been drawn in front.
float face_the_eye(inout vec3 normal) {
    float cosine = dot(smooth_normal, to_eye), turn = fwidth(cosine);
    normal = normalize(normal + to_eye * clamp(0.25 * turn - cosine, 0.0, min(turn, 0.9)));
    // Grazing reflection rises too steeply at a silhouette for one sample to stand for a pixel.
    return min(max(dot(normal, to_eye), 0.5 * turn), 1.0);
}

vec3 light_from(vec3 direction, float roughness);

#include <lobe_declarations>

// glTF 2.0's BRDF (appendix B), times pi and the cosine.
vec3 brdf(vec3 to_light) {
    vec3 halfway = normalize(to_light + to_eye + 1e-9);
    float nl = max(dot(s.normal, to_light), 0.0), fresnel = schlick(dot(to_eye, halfway));
    float specular = ggx(s.normal, to_light, halfway, s.roughness);
    // The Fresnel terms of a non-metal and of a metal, and what returns from under the first.
    vec3 dielectric = vec3(0.04 + 0.96 * fresnel), metal = mix(s.color.rgb, vec3(1), fresnel);
    vec3 under = nl * s.color.rgb;
    #include <direct_base>
    vec3 shade = nl * specular * mix(dielectric, metal, s.metallic)
        + under * (1.0 - max3(dielectric)) * (1.0 - s.metallic);
    #include <direct_layers>
    return shade;
}
#else
vec3 brdf(vec3 to_light) {
    return vec3(max(dot(s.normal, to_light), 0.0));
}
#endif

void receive(vec3 direction, vec3 radiance, vec3 ambient, vec3 reflected) {
#if PHYSICAL
    if (radiance != vec3(0))
#endif
    direct += radiance * brdf(direction);
    diffuse_light += ambient;
    mirrored_light += reflected;
}

// A direction in the camera's own space, in the world. The default rig is given in that space.
vec3 from_camera(vec3 own) {
    vec3 back = -depth_from_offset.xyz;
    vec3 upward = vec3(clip_from_offset[0].y, clip_from_offset[1].y, clip_from_offset[2].y);
    vec3 right = normalize(cross(upward, back));
    return mat3(right, cross(back, right), back) * own;
}

#if SHADOWS
#include <shadows>
#endif
#include <lights>

#if PHYSICAL
// What the surroundings give a further lobe. The compiler drops the direct light, which is unused.
vec3 light_from(vec3 direction, float roughness) {
    mat3 kept = mat3(direct, diffuse_light, mirrored_light);
    mirrored_light = vec3(0);
    gather_light(v.offset + eye, s.normal, direction, roughness);
    vec3 light = mirrored_light;
    direct = kept[0], diffuse_light = kept[1], mirrored_light = kept[2];
    return light;
}
#endif

vec3 lit_color() {
#if SHADOWS
    facet = bool(FILLED) ? facet_normal() : smooth_normal;
#endif
#if PHYSICAL
    s.metallic = clamp(s.metallic, 0.0, 1.0);
    s.roughness = clamp(s.roughness, 0.0, 1.0);
    to_eye = normalize(towards_eye());
    float facing = face_the_eye(s.normal), mirror_roughness = s.roughness;
    vec3 mirror_normal = s.normal;
    #include <lobe_start>
    vec4 shares = look_up(reflectance, facing, s.roughness);
    vec3 specular = mix(dielectric_f0, s.color.rgb, s.metallic) * shares.x + shares.y;
    // A rough surface gathers its light from nearer to its normal than a mirror does. That holds
    // less for what it reflects whatever its colour, since that comes in at grazing angles.
    float fresnel = shares.y / max(dot(specular, vec3(1.0 / 3.0)), 1e-6);
    float bend = shares.w * (1.0 - 0.75 * fresnel);
    vec3 reflection = normalize(mix(reflect(-to_eye, mirror_normal), s.normal, bend));
    gather_light(v.offset + eye, s.normal, reflection, mirror_roughness);
    vec3 dielectric = vec3(0.04 * shares.x + shares.y), metal = s.color.rgb * shares.x + shares.y;
    vec3 under = diffuse_light * s.color.rgb;
    float passes = shares.z;
    #include <ambient_base>
    vec3 around = mirrored_light * mix(dielectric, metal, s.metallic) + under * passes * (1.0 - s.metallic);
    #include <ambient_layers>
    return direct + around * s.occlusion + s.emissive;
#else
    gather_light(v.offset + eye, s.normal, s.normal, 1.0);
    return s.color.rgb * (direct + diffuse_light * s.occlusion) + s.emissive;
#endif
}
