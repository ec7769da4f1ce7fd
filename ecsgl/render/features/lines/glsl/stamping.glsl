// Blending each pixel of a translucent line once: see stamps.py.
#pragma vertex_declarations
uniform int first_stamp;

#pragma vertex_end
    v.stamp = first_stamp + gl_InstanceID;

#pragma pixel_declarations
#include <scene_depth>

#pragma pixel_end
#if !RESTS && !defined(IMPOSTOR)
    float z = gl_FragCoord.z;
#endif
    if (z < texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r || s.color.a < INVISIBLE) discard;
    // A line's opaque parts still cover its translucent ones.
    gl_FragDepth = intBitsToFloat(4 * v.stamp + int(s.color.a > 0.99));
