// Light on the surface `s`. Radiance is in units in which 1 makes a white matt surface white.
vec3 direct = vec3(0), diffuse_light = vec3(0), mirrored_light = vec3(0);

#if PHYSICAL
uniform sampler2D reflectance;
vec3 to_eye;

// glTF 2.0's BRDF (appendix B), times pi and the cosine.
vec3 brdf(vec3 to_light) {
    vec3 halfway = normalize(to_light + to_eye + 1e-9);
    float nl = max(dot(s.normal, to_light), 0.0), nv = max(abs(dot(s.normal, to_eye)), 1e-4);
    vec3 off_axis = cross(s.normal, halfway);  // 1 - (N.H)^2 would lose a sharp highlight.
    float nh = dot(s.normal, halfway), a2 = max(pow(s.roughness, 4.0), 1e-6);
    float spread = dot(off_axis, off_axis) + nh * nh * a2;
    float masking = nv * sqrt(a2 + (1.0 - a2) * nl * nl) + nl * sqrt(a2 + (1.0 - a2) * nv * nv);
    float specular = a2 / (spread * spread * 2.0 * masking);
    float fresnel = pow(clamp(1.0 - abs(dot(to_eye, halfway)), 0.0, 1.0), 5.0);
    vec3 dielectric = mix(s.color.rgb, vec3(specular), 0.04 + 0.96 * fresnel);
    return nl * mix(dielectric, specular * mix(s.color.rgb, vec3(1), fresnel), s.metallic);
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

vec3 lit_color() {
#if SHADOWS
    facet = bool(FILLED) ? facet_normal() : smooth_normal;
#endif
#if PHYSICAL
    s.metallic = clamp(s.metallic, 0.0, 1.0);
    s.roughness = clamp(s.roughness, 0.0, 1.0);
    to_eye = normalize(towards_eye());
    // With antialiasing, a pixel's centre may lie past the silhouette, where the normal looks away.
    // `centroid` would mend that too, but on Mesa it depends on what has been drawn in front.
    float cosine = dot(smooth_normal, to_eye), turn = fwidth(cosine);
    s.normal = normalize(s.normal + to_eye * clamp(0.25 * turn - cosine, 0.0, min(turn, 0.9)));
    // Grazing reflection rises too steeply at a silhouette for one sample to stand for a pixel.
    float facing = max(dot(s.normal, to_eye), 0.5 * turn);
    vec2 size = vec2(textureSize(reflectance, 0)), at = vec2(sqrt(min(facing, 1.0)), s.roughness);
    vec4 shares = textureLod(reflectance, (at * (size - 1.0) + 0.5) / size, 0.0);
    vec3 specular = mix(vec3(0.04), s.color.rgb, s.metallic) * shares.x + shares.y;
    // A rough surface gathers its light from nearer to its normal than a mirror does. That holds
    // less for what it reflects whatever its colour, since that comes in at grazing angles.
    float fresnel = shares.y / max(dot(specular, vec3(1.0 / 3.0)), 1e-6);
    float bend = shares.w * (1.0 - 0.75 * fresnel);
    vec3 reflection = normalize(mix(reflect(-to_eye, s.normal), s.normal, bend));
    gather_light(v.offset + eye, s.normal, reflection, s.roughness);
    vec3 around = mirrored_light * specular
        + diffuse_light * s.color.rgb * shares.z * (1.0 - s.metallic);
    return direct + around * s.occlusion + s.emissive;
#else
    gather_light(v.offset + eye, s.normal, s.normal, 1.0);
    return s.color.rgb * (direct + diffuse_light * s.occlusion) + s.emissive;
#endif
}
