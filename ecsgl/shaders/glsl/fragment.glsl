#include <pixel>
#include <surface>
#if LIT
#include <lighting>
#endif
#if DISCARDS
bool discarded_ = false;
#endif
#include <user_pixel_functions>

#if LINES || (RESTS && EXPANDS)
noperspective in vec3 stroke;
#endif
#if RESTS && EXPANDS
#include <resting>
#endif
#if STAMPED
uniform sampler2D scene_depth;
#endif
#if WEIGHTED
layout(location = 1) out float out_weight;
#endif

bool is_cut_away(bool alpha_counts) {
#if LINES  // Round ends make round joints.
    float beyond = max(stroke.x, stroke.y);
    if (beyond > 0.0 && length(vec2(beyond, stroke.z)) > v.width / 2.0) return true;
#endif
#ifdef CLIP_ROW
    for (int i = 0; i < CLIP_ROWS; i += 2)
        if (above_plane(v.material, CLIP_ROW + i, v.offset) < 0.0) return true;
#endif
#if MASKED
    if (s.color.a < v.cutoff) return true;
#endif
    return (bool(VOLUME) || (bool(IDS) && (bool(FIGURE) || alpha_counts))) && s.color.a < INVISIBLE;
}

void main() {
#if HAS_MIXING  // Figures have many pixels to a vertex, and a software rasteriser is slow at uniforms.
    vec3 mixing = v.mixing;
#else
    vec3 mixing = vec3(blending, brightest);
#endif
    bool alpha_counts = mixing.x > 0.0;
    float covers = mixing.y;
    find_surface(bool(MASKED) || alpha_counts);
    #include <run_surface>
#if LIT
  #if PAINTS
    s.normal = normalize(s.normal);
  #endif
    s.color.rgb = lit_color();
#endif
    #include <run_fragment>
    // Only now, since whatever takes derivatives needs its neighbours.
#if DISCARDS
    if (discarded_) discard;
#endif
#if SIDED
    if (gl_FrontFacing == (v.backs > 0)) discard;
#endif
#if RESTS && EXPANDS
    float z = resting_z();
#elif STAMPED
    float z = gl_FragCoord.z;
#endif
#if STAMPED  // See stamps.py. A line's opaque parts still cover its translucent ones.
    if (z < texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r || s.color.a < INVISIBLE) discard;
    gl_FragDepth = (float(v.stamp) + (s.color.a > 0.99 ? 0.5 : 0.0)) / 2097152.0;
#elif RESTS && EXPANDS
    gl_FragDepth = z;
#endif
#if LINES || MASKED || VOLUME || IDS || defined(CLIP_ROW)
    if (is_cut_away(alpha_counts)) discard;
#endif

#if IDS
    out_ids = uvec4(v.ids.x, first_face + gl_PrimitiveID / (CORNERS == 4 ? 2 : 1), v.ids.yz);
  #if NORMALS
    out_normal = vec4(s.normal, 0);
  #endif
    out_depth = dot(depth_from_offset, vec4(v.offset, 1));
#elif !SHADOW
    vec3 color = s.color.rgb;
  #if FOG
    float way = z_from_depth.z == 0.0 ? dot(depth_from_offset.xyz, v.offset) : length(v.offset);
    way = max(way - fog_shape.x, 0.0);
    float left = exp(-fog_shape.y * way) * max(1.0 - fog_shape.z * way, 0.0);
    color = mix(fog_color.rgb * covers, color, left);
  #endif
    float alpha = alpha_counts || bool(SHAPE) || bool(GLYPHS) ? clamp(s.color.a, 0.0, 1.0) : 1.0;
    out_color = vec4(min(color, mixing.z), covers) * alpha;
  #if WEIGHTED  // McGuire and Bavoil's weighted blending: nearer surfaces count for more.
    float near = depth_of(1.0);
    float far = (dot(depth_from_offset, vec4(v.offset, 1)) - near) / (depth_of(0.0) - near);
    float weight = exp2(-8.0 * clamp(far, 0.0, 1.0));
    out_color.rgb *= weight;
    out_weight = alpha * weight;
  #endif
#endif
}
