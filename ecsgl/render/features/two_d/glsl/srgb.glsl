// The HUD is blended as an image editor blends: in sRGB values, and not in linear light.
#pragma pixel_declarations
#if SRGB
uniform bool blends_srgb;  // Whether the target now takes colours as they are to be stored.

vec3 encoded(vec3 c) {
    return blends_srgb ? mix(12.92 * c, 1.055 * pow(max(c, 0.0031), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c)) : c;
}

// An edge does cover part of a pixel's light. This keeps it so, for light on dark and dark on light.
float soft(float cover, float light) {
    vec3 both = encoded(vec3(cover, 1.0 - cover, 0));
    return mix(1.0 - both.y, both.x, light);
}
#else
#define soft(cover, light) (cover)
#endif

#pragma pixel_end
#if SRGB && !DIRECT
    s.color.rgb = encoded(s.color.rgb);
#endif
