// What a pixel is made of, before it is lit.
struct Surface {
    vec4 color;
    vec3 normal, emissive;
    float metallic, roughness, occlusion;
};

uniform bool lean;  // Whether only the last vertex of each triangle has its normal.

Surface s;
vec3 smooth_normal;  // Before any map or snippet.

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

#include <channels>

#if HAS_OFFSET
vec3 facet_normal() {
    return normalize(cross(normalize(dFdx(v.offset)), normalize(dFdy(v.offset))));
}
#endif

#if NORMAL_MAP
// A map's +Y is up in the image, which is where V falls.
vec3 bumped(vec3 normal, float side) {
    vec2 uv = normal_uv();
    vec3 bump = (2.0 * texture(normal_map, uv).xyz - 1.0) * vec3(v.factors.zz, 1);
  #if TANGENTS
    vec3 tangent = normalize(v.tangent.xyz - normal * dot(normal, v.tangent.xyz)) * side;
    vec3 bitangent = cross(normal, tangent) * sign(v.tangent.w) * side;
  #else
    vec3 dx = dFdx(v.offset), dy = dFdy(v.offset);
    vec2 ux = dFdx(uv), uy = dFdy(uv);
    float hand = sign(ux.x * uy.y - uy.x * ux.y) * side / max(length(dx), length(dy));
    vec3 along = (dx * uy.y - dy * ux.y) * hand, down = (dy * ux.x - dx * uy.x) * hand;
    along -= normal * dot(normal, along);
    if (!(dot(along, along) > 1e-30)) return normal;
    vec3 tangent = normalize(along), bitangent = cross(normal, tangent);
    bitangent *= dot(bitangent, down) > 0.0 ? -1.0 : 1.0;
  #endif
    return normalize(mat3(tangent, bitangent, normal) * bump);
}
#endif

#if CUTOUT
// A mipmap's mean alpha falls below the cutoff where cover is sparse. So colour is filtered, but
// alpha is read at one point of the full image, which keeps the cover for any cutoff.
vec4 cutout() {
    vec4 mean = texture(color_map, color_uv());
    vec2 size = vec2(textureSize(color_map, 0).xy), spot = color_uv().xy * size;
    vec2 dx = dFdx(spot), dy = dFdy(spot);
    float narrow = sqrt(min(dot(dx, dx), dot(dy, dy))), wide = sqrt(max(dot(dx, dx), dot(dy, dy)));
    // The point is scattered in a cell of the image, so that a fine grid does not beat with the
    // pixels; but not where the mipmap shows an edge, which would fray.
    float cell = exp2(floor(log2(clamp(narrow, 1.0, max(size.x, size.y) / 8.0 + 1.0))));
    vec2 corner = floor(spot / cell);
    vec2 scatter = fract(mod(corner, 1024.0) * mat2(0.7548777, 0.5698403, 0.4142136, 0.618034));
    float still = max(4.0 * fwidth(mean.a), 2.0 - narrow);
    spot = mix((corner + scatter) * cell, spot, clamp(still, 0.0, 1.0));
    if (narrow > 1.5) spot = floor(spot) + 0.5;
  #if MERGED
    vec4 point = textureLod(color_map, vec3(spot / size, v.layer), 0.0);
  #else
    vec4 point = textureLod(color_map, spot / size, 0.0);
  #endif
    return vec4(straight(mean + 0.05 * point).rgb, straight(wide > 1.0 ? point : mean).a);
}
#endif

#if FIGURE
#include <planar_pixel>
#endif

vec4 base_color(bool clear) {
    vec4 color = v.color;
#if FIGURE
    vec4 own = figure();
    color *= bool(IDS) && own.a < 0.5 ? vec4(0) : own;  // It is picked where it is opaque.
#endif
#if VERTEX_COLORS
    color *= v.vertex_color;
#endif
#if CUTOUT
    color *= cutout();
#elif PREMULTIPLIED
    color *= straight(texture(color_map, color_uv()));
#elif COLOR_MAP
    color *= texture(color_map, color_uv());
#endif
#if VOLUME
    color = unscaled(paint(color, v.local)) * v.tint;
#elif LAYERS
    color = unscaled(paint(vec4(color.rgb, 1) * (clear ? color.a : 1.0), v.offset)) * v.tint;
#endif
    return color;
}

// `clear` says whether alpha counts.
void find_surface(bool clear) {
    s = Surface(base_color(clear), vec3(0, 0, 1), vec3(0), 0.0, 1.0, 1.0);
    float side = 1.0;
#if FLAT && HAS_OFFSET
    s.normal = facet_normal();
#elif HAS_NORMAL
  #if HAS_FACET
    s.normal = lean ? v.facet : v.normal;
  #else
    s.normal = v.normal;
  #endif
    s.normal *= inversesqrt(max(dot(s.normal, s.normal), 1e-37));
  #if DOUBLE_SIDED && HAS_OFFSET
    // A face that is folded over, or wound against its normals, has them on its back already.
    bool on_back = dot(s.normal, facet_normal()) > 0.7;
    if (!gl_FrontFacing && !on_back) side = -1.0;
    s.normal *= side;
  #endif
#endif
    smooth_normal = s.normal;
#if NORMAL_MAP
    s.normal = bumped(s.normal, side);
#endif
#if PHYSICAL
    s.metallic = v.factors.x;
    s.roughness = v.factors.y;
#endif
#if METALLIC_ROUGHNESS_MAP
    vec4 both = texture(metallic_roughness_map, metallic_roughness_uv());
    s.metallic *= both.b;
    s.roughness *= both.g;
#endif
#if OCCLUSION_MAP
    s.occlusion = mix(1.0, texture(occlusion_map, occlusion_uv()).r, v.factors.w);
#endif
#ifdef EMISSIVE_ROW
    s.emissive = v.emissive;
#endif
#if EMISSIVE_MAP
    s.emissive *= texture(emissive_map, emissive_uv()).rgb;
#endif
}
