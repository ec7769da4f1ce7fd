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
    int share = int(clamp(s.color.a / max(v.color.a, 1e-6), 0.0, 1.0) * float(2 * STAMPS - 1));
    gl_FragDepth = intBitsToFloat(4 * v.stamp + 2 * share + int(second_round));
    if (!second_round) s.color.a = 0.0;
#endif
