// A quad or a tile map with no more than a tint. Both are premultiplied, and can stay so.
#pragma fragment
#include <pixel>

void main() {
    out_color = v.color * premultiplied_2d();
#ifdef LIT_2D
    out_color.rgb *= light_2d();
#endif
#if SRGB
    vec4 own = straight(out_color);
    if (blends_srgb) out_color.rgb = encoded(own.rgb) * own.a;
#endif
    #include <pixel_end>
}
