// What a pixel is made of, before it is lit.
struct Surface {
    vec4 color;
    vec3 normal, emissive;
    float metallic, roughness, occlusion;
};

Surface s;
vec3 smooth_normal;  // Before any map or snippet.

#if HAS_OFFSET
vec3 facet_normal() {
    return normalize(cross(normalize(dFdx(v.offset)), normalize(dFdy(v.offset))));
}
#endif

vec4 base_color(bool clear) {
    vec4 color = v.color;
#if VERTEX_COLORS
    color *= v.vertex_color;
#endif
    #include <base_color>
    return color;
}

// `clear` says whether alpha counts.
void find_surface(bool clear) {
    s = Surface(base_color(clear), vec3(0, 0, 1), vec3(0), 0.0, 1.0, 1.0);
    float side = 1.0;
#if FLAT && HAS_OFFSET
    s.normal = facet_normal();
#elif HAS_NORMAL
    s.normal = v.normal;
    s.normal *= inversesqrt(max(dot(s.normal, s.normal), 1e-37));
  #if DOUBLE_SIDED && HAS_OFFSET
    // A face that is folded over, or wound against its normals, has them on its back already.
    bool on_back = dot(s.normal, facet_normal()) > 0.7;
    if (!FRONT_FACING && !on_back) side = -1.0;
    s.normal *= side;
  #endif
#endif
    smooth_normal = s.normal;
    #include <surface_channels>
}
