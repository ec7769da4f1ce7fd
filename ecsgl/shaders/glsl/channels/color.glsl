#pragma pixel_declarations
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

#pragma base_color
#if CUTOUT
    color *= cutout();
#elif PREMULTIPLIED
    color *= straight(texture(color_map, color_uv()));
#else
    color *= texture(color_map, color_uv());
#endif
