// A translucent polyline blends once at a pixel, by the segment that covers most: see stamps.py.
// Its faces come twice. The first round paints nothing, and leaves the greatest cover as a depth.
// In the second, only a segment with that cover passes, and then no other does.
#pragma vertex_declarations
uniform int first_stamp;

#pragma vertex_end
    v.stamp = first_stamp + STAMPS * gl_InstanceID;

#pragma pixel_declarations
uniform int round_triangles;

#pragma pixel_end
    bool second_round = gl_PrimitiveID >= round_triangles;
#if IDS
    if (second_round) discard;
#else
    float share = floor(clamp(s.color.a / max(v.color.a, 1e-6), 0.0, 1.0) * (2 * STAMPS - 1));
    gl_FragDepth = (float(v.stamp) + share / 2.0 + (second_round ? 0.25 : 0.0)) / 2097152.0;
    if (!second_round) s.color.a = 0.0;
#endif
