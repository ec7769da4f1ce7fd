// What all fragment shaders of entities begin with.
#include <view>

in Varyings {
    #include <varyings>
#ifdef IMPOSTOR  // It finds each pixel's place and normal itself, so `v` is a copy that it can write.
} given_;

struct Pixel_ {
    #include <own_varyings>
#endif
} v;

#if IDS
uniform int first_face;
layout(location = 0) out uvec4 out_ids;  // Entity, face, slot, and instance plus 1.
layout(location = 1) out float out_depth;
  #if NORMALS
layout(location = 2) out vec4 out_normal;
  #endif
#elif !DEPTH_ONLY
layout(location = 0) out vec4 out_color;
#endif

#if PIVOTED
uniform vec3 local_datum;  // What `v.local` counts from.
#else
const vec3 local_datum = vec3(0);
#endif
const float INVISIBLE = 0.5 / 255.0;

vec4 unscaled(vec4 premultiplied) {
    return vec4(premultiplied.rgb / max(premultiplied.a, 1e-9), premultiplied.a);
}

// Of an image. A view's may hold additive light, which gets the least alpha that can carry it.
vec4 straight(vec4 texel) {
    float peak = min(max(texel.r, max(texel.g, texel.b)), 1.0);
    return unscaled(vec4(texel.rgb, peak > 1.03 * texel.a ? peak : texel.a));
}

#if HAS_OFFSET
// Not of length 1.
vec3 towards_eye() {
    return z_from_depth.z == 0.0 ? -depth_from_offset.xyz : -v.offset;
}
#endif

#if HAS_UV && HAS_MATERIAL
vec2 mapped(int row) {
    vec4 first = material_row(v.material, row), second = material_row(v.material, row + 1);
  #if SECOND_UVS
    vec3 uv = vec3(first.w > 0.0 ? v.uv2 : v.uv, 1);
  #else
    vec3 uv = vec3(v.uv, 1);
  #endif
    return vec2(dot(first.xyz, uv), dot(second.xyz, uv));
}
#endif

#include <samplers>

#include <pixel_declarations>
#ifndef FRONT_FACING
#define FRONT_FACING gl_FrontFacing
#endif
