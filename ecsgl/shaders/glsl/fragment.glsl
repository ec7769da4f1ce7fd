#include <pixel_extensions>
#include <pixel>
#include <surface>
#if FOG
// The share of the surface's light that reaches the eye.
float fog_left() {
    float way = z_from_depth.z == 0.0 ? dot(depth_from_offset.xyz, v.offset) : length(v.offset);
    way = max(way - fog_shape.x, 0.0);
    return exp(-fog_shape.y * way) * max(1.0 - fog_shape.z * way, 0.0);
}
#endif
#if LIT
#include <lighting>
#endif
#if DISCARDS
bool discarded_ = false;
#endif
#include <user_pixel_functions>

#if OIT
layout(location = 1) out float out_weight;
#endif

void main() {
#ifdef IMPOSTOR
    #include <copy_varyings>
#endif
#if TILED
    enter_tile(v.tile);
#endif
    vec3 mixing = vec3(blending, brightest);
    #include <pixel_start>
    bool alpha_counts = mixing.x > 0.0;
    float covers = mixing.y;
    find_surface(bool(MASKED) || alpha_counts);
    #include <run_surface>
#if LIT
  #if PIXEL_CODE
    s.normal = normalize(s.normal);
  #endif
    vec3 lit = lit_color();
    #include <after_lighting>
    s.color.rgb = lit;
#endif
    #include <run_fragment>
    // Only now, since whatever takes derivatives needs its neighbours.
#if DISCARDS
    if (discarded_) discard;
#endif
#if SIDED
    if (gl_FrontFacing == (v.backs > 0)) discard;
#endif
    #include <pixel_end>
#ifdef CLIP_ROW
    for (int i = 0; i < CLIP_ROWS; i += 2)
        if (above_plane(v.material, CLIP_ROW + i, v.offset) < 0.0) discard;
#endif
#if MASKED
    if (s.color.a < v.cutoff) discard;
#endif
#if TINT_FADES
    if (v.opacity < INVISIBLE) discard;
    s.color.a = v.opacity, alpha_counts = true;
#endif

#if IDS
    if (alpha_counts && s.color.a < INVISIBLE) discard;
    out_ids = uvec4(v.ids.x, first_face + gl_PrimitiveID / (CORNERS == 4 ? 2 : 1), v.ids.yz);
  #if NORMALS
    if (bool(PIXEL_CODE)) s.normal *= inversesqrt(max(dot(s.normal, s.normal), 1e-37));
    out_normal = vec4(s.normal, 0);
  #endif
    out_depth = dot(depth_from_offset, vec4(v.offset, 1));
    #include <ids_end>
#elif !DEPTH_ONLY
    vec3 color = s.color.rgb;
  #if FOG
    color = mix(fog_color.rgb * covers, color, fog_left());
  #endif
    float alpha = alpha_counts ? clamp(s.color.a, 0.0, 1.0) : 1.0;
    out_color = vec4(min(color, mixing.z), covers) * alpha;
  #if OIT  // McGuire and Bavoil's weighted blended OIT: nearer surfaces count for more.
    float near = depth_of(1.0);
    float far = (dot(depth_from_offset, vec4(v.offset, 1)) - near) / (depth_of(0.0) - near);
    // A half float stops growing at 4,096 times what is added, so weights up to 8 cannot overflow.
    float weight = exp2(-8.0 * clamp(far, 0.0, 1.0)) * max(8.0 / mixing.z, 1.0);
    out_color.rgb *= weight;
    out_weight = alpha * weight;
  #endif
#endif
}
