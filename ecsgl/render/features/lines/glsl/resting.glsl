// The depth of a pixel of a line or a large point, once it is laid on the surface that it lies in.
#pragma pixel_declarations
#include <ground>

#if LINES
flat in vec4 course;  // Its direction on the screen, and z at its two ends.
#endif

float resting_z() {
#if LINES
    float beyond = max(stroke.y, 0.0) - max(stroke.x, 0.0);
    vec2 off_centre = course.xy * beyond + vec2(-course.y, course.x) * stroke.z;
    float share = clamp(stroke.x / min(stroke.x + stroke.y, -1e-4), 0.0, 1.0);
    float z = (mix(course.z, course.w, share) - far_z) / (1.0 - far_z);
#else
    vec2 off_centre = stroke.xy;
    float z = gl_FragCoord.z;
#endif
    float lifted = z;
    // First the surface under its centre. Something may hide that, so then the one at this pixel.
    for (int i = 0; i < 2; i++) {
        vec3 plane = ground_plane(gl_FragCoord.xy - (i == 0 ? off_centre : vec2(0)), gl_FragCoord.xy);
        float room = room_over(plane, z), height = z - plane.z + dot(plane.xy, off_centre);
        float top = plane.z + room * (bool(STAMPED) ? 1.5 : 1.0);  // Over the opaque lines there.
        if (i == 0 && height > -room) lifted = max(z, top);
        // Not quite flat, so that lines which cross on it do not tie.
        if (i == 1 && abs(height) < room) lifted = top + max(z - top, 0.0) / 64.0;
    }
    return min(lifted, 1.0);
}

#pragma pixel_end
    float z = resting_z();
    gl_FragDepth = z;
