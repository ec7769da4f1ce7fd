#include <view>

in Varyings {
    #include <varyings>
} v;

#if COLOR_MAP
uniform sampler2D color_map;  // Premultiplied if BLENDED.
#endif

#if IDS
layout(location = 0) out uvec2 out_ids;
layout(location = 1) out float out_depth;
#else
layout(location = 0) out vec4 out_color;
#endif

#if LIT
vec3 irradiance = vec3(0);

void receive(vec3 normal, vec3 direction, vec3 radiance, vec3 ambient) {
    irradiance += radiance * max(dot(normal, direction), 0.0) + ambient;
}

#include <lights>
#endif

void main() {
    vec4 color = v.color;
#if BLENDED
    color.rgb *= color.a;
#endif
#if COLOR_MAP
    color *= texture(color_map, v.uv);
#endif
#if !BLENDED
    color.a = 1.0;
#endif

#if IDS
  #if BLENDED
    if (color.a < 0.5 / 255.0) discard;
  #endif
    out_ids = uvec2(v.entity, CORNERS == 4 ? gl_PrimitiveID / 2 : gl_PrimitiveID);
    out_depth = dot(depth_from_offset, vec4(v.offset, 1));
#else
  #if LIT
    vec3 normal = v.normal * inversesqrt(max(dot(v.normal, v.normal), 1e-37));
    #if DOUBLE_SIDED
    if (!gl_FrontFacing) normal = -normal;
    #endif
    gather_light(v.offset + eye, normal);
    color.rgb = min(color.rgb * irradiance, color.a);
  #endif
    out_color = color;
#endif
}
