#pragma pixel_declarations
// The tangent, the bitangent and the normal. A map's +Y is up in the image, which is where V falls.
// `side` is -1 on the back of a face. Without UVs, the first two are zero.
mat3 tangent_frame(vec3 normal, vec2 uv, float side) {
#if TANGENTS
    vec3 tangent = normalize(v.tangent.xyz - normal * dot(normal, v.tangent.xyz)) * side;
    vec3 bitangent = cross(normal, tangent) * sign(v.tangent.w) * side;
#else
    vec3 dx = dFdx(v.offset), dy = dFdy(v.offset);
    vec2 ux = dFdx(uv), uy = dFdy(uv);
    float hand = sign(ux.x * uy.y - uy.x * ux.y) * side / max(length(dx), length(dy));
    vec3 along = (dx * uy.y - dy * ux.y) * hand, down = (dy * ux.x - dx * uy.x) * hand;
    along -= normal * dot(normal, along);
    if (!(dot(along, along) > 1e-30)) return mat3(vec3(0), vec3(0), normal);
    vec3 tangent = normalize(along), bitangent = cross(normal, tangent);
    bitangent *= dot(bitangent, down) > 0.0 ? -1.0 : 1.0;
#endif
    return mat3(tangent, bitangent, normal);
}

// The normal that a texel of a normal map stands for.
vec3 bumped(mat3 frame, vec4 texel, float scale) {
    if (frame[0] == vec3(0)) return frame[2];
    return normalize(frame * ((2.0 * texel.xyz - 1.0) * vec3(scale, scale, 1)));
}
