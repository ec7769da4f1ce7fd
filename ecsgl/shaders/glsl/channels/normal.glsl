#pragma pixel_declarations
#if NORMAL_MAP
// A map's +Y is up in the image, which is where V falls.
vec3 bumped(vec3 normal, float side) {
    vec2 uv = normal_uv();
    vec3 bump = (2.0 * texture(normal_map, uv).xyz - 1.0) * vec3(vec2(v.normal_factors), 1);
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

#pragma surface_channels
#if NORMAL_MAP
    s.normal = bumped(s.normal, side);
#endif
