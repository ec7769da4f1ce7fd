#include <pixel>

#if COLOR_MAP
uniform sampler2D color_map;
#endif
#if LINES
noperspective in vec3 stroke;
#endif

#if LIT
vec3 irradiance = vec3(0);

void receive(vec3 normal, vec3 direction, vec3 radiance, vec3 ambient) {
    irradiance += radiance * max(dot(normal, direction), 0.0) + ambient;
}

#include <lights>

vec3 surface_normal() {
  #if FLAT
    return normalize(cross(normalize(dFdx(v.offset)), normalize(dFdy(v.offset))));
  #else
    vec3 normal = v.normal * inversesqrt(max(dot(v.normal, v.normal), 1e-37));
    #if DOUBLE_SIDED  // A folded face of a smooth surface looks away, but its normals do not.
    if (!gl_FrontFacing && dot(normal, towards_eye()) < 0.0) normal = -normal;
    #endif
    return normal;
  #endif
}
#endif

vec4 surface_color() {
    vec4 color = v.color;
#if VERTEX_COLORS
    color *= v.vertex_color;
#endif
#if PREMULTIPLIED
    color *= straight(texture(color_map, v.uv));
#elif COLOR_MAP
    color *= texture(color_map, v.uv);
#endif
#if VOLUME
    color = straight(paint(color, v.local)) * v.tint;
#elif LAYERS
    if (!bool(BLENDED)) color.a = 1.0;
    color = straight(paint(vec4(color.rgb, 1) * color.a, v.offset + eye)) * v.tint;
#endif
    return color;
}

bool is_cut_away() {
#if LINES  // Round ends make round joints.
    float beyond = max(stroke.x, stroke.y);
    if (beyond > 0.0 && length(vec2(beyond, stroke.z)) > v.width / 2.0) return true;
#endif
#if CLIP_ROWS
    for (int i = 0; i < CLIP_ROWS; i++)
        if (dot(material_row(v.material, CLIP_ROW + i), vec4(v.offset + eye, 1)) < 0.0) return true;
#endif
    return false;
}

void main() {
    // Whatever takes derivatives comes before any discard.
    vec4 color = surface_color();
#if LIT
    vec3 normal = surface_normal();
#endif
#if LINES || CLIP_ROWS
    if (is_cut_away()) discard;
#endif
#if VOLUME || (IDS && BLENDED)
    if (color.a < INVISIBLE) discard;
#endif

#if IDS
    out_ids = uvec2(v.entity, CORNERS == 4 ? gl_PrimitiveID / 2 : gl_PrimitiveID);
    out_depth = dot(depth_from_offset, vec4(v.offset, 1));
#else
  #if LIT
    gather_light(v.offset + eye, normal);
    color.rgb *= irradiance;
  #endif
  #if BLENDED
    out_color = vec4(min(color.rgb, 1.0), 1) * color.a;
  #else
    out_color = vec4(color.rgb, 1);
  #endif
#endif
}
