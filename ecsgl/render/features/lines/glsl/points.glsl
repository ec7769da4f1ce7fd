// Small points, which the driver draws.
#pragma vertex_declarations
#if RESTS
#include <ground>
#endif

#pragma vertex_end
    gl_PointSize = material_row(material, 1).x * pixel_ratio;
#if ROUND
    v.width = gl_PointSize = max(gl_PointSize, 1.42);  // Then it covers a pixel's centre.
    gl_PointSize += 1.0;
#endif
#if RESTS  // A small point is lifted whole, which costs its pixels nothing.
    vec3 at = gl_Position.xyz / gl_Position.w;
    vec2 pixel = vec2(view_rect.xy) + (0.5 * at.xy + 0.5) * vec2(view_rect.zw);
    vec3 plane = ground_plane(pixel, pixel);
    float own = (at.z - far_z) / (1.0 - far_z), room = room_over(plane, own);
    float top = min(plane.z + room + 0.5 * gl_PointSize * (abs(plane.x) + abs(plane.y)), 1.0);
    if (own > max(plane.z - room, 0.0) && own < top) gl_Position.z = mix(far_z, 1.0, top) * gl_Position.w;
#endif

#pragma pixel_end
#if ROUND
    if (!covered(v.width / 2.0 - length(gl_PointCoord - 0.5) * (v.width + 1.0))) discard;
#endif
