// A billboard's matrix is replaced by one with the same scale, whose +Z points at the view.
#pragma vertex_declarations
uniform vec3 world_up;
uniform bool stays_upright, seen_by_light;
uniform float mesh_radius;

// Right, up and back, for a billboard at an offset from the eye.
mat3 facing(vec3 offset) {
    vec3 back = -depth_from_offset.xyz;
    vec3 right = vec3(clip_from_offset[0].x, clip_from_offset[1].x, clip_from_offset[2].x);
    right = normalize(right - back * dot(right, back));
    if (stays_upright || seen_by_light) {
        // Towards the eye itself: trees then stand still as it turns, and a light's six maps agree.
        if (z_from_depth.z != 0.0 && offset != vec3(0)) back = normalize(-offset);
        vec3 level = cross(world_up, back);
        if (dot(level, level) < 1e-8) level = right - world_up * dot(right, world_up);
        right = normalize(level);
        if (stays_upright) back = cross(right, world_up);
    }
    return mat3(right, cross(back, right), back);
}

#pragma vertex_instance
    mat3 basis = transpose(mat3(x.xyz, y.xyz, z.xyz));
    vec3 sides = vec3(length(basis[0]), length(basis[1]), length(basis[2]));
    if (determinant(basis * (1.0 / (sides.x + sides.y + sides.z))) < 0.0) sides.x = -sides.x;
    vec2 roll = vec2(1, 0), extent = abs(sides.xy);
#if REPEATED
    from_eye += basis * row_position;
    extent *= abs(row_scale.xy);
#endif
    mat3 faced = facing(from_eye);
#if REPEATED
    // Of a row's rotation, only its twist about Z is kept. An aligned one's +Y is along its flight.
    vec4 undo = vec4(-turn.xyz, turn.w);
    position = deformed * row_scale, normal = turned(normal, undo), tangent = turned(tangent, undo);
    vec2 twist = vec2(turn.w * turn.w - turn.z * turn.z, 2.0 * turn.w * turn.z);
    if (row_aligned) twist = (normalize(basis * turned(vec3(0, 0, -1), turn)) * faced).yx * vec2(1, -1);
    if (!stays_upright && dot(twist, twist) > 1e-8) roll = normalize(twist);
#endif
    faced = transpose(faced * mat3(vec3(roll, 0) * sides.x, vec3(-roll.y, roll.x, 0) * sides.y, 0, 0, sides.z));
    x.xyz = faced[0], y.xyz = faced[1], z.xyz = faced[2];
#if SOFT || SHADOWS
    v.radius = mesh_radius * max(extent.x, extent.y);
#endif

#pragma pixel_declarations
#if SOFT
#include <scene_depth>
uniform float softness;
#endif

#pragma pixel_end
#if SOFT  // It fades into the surface behind it, and as the eye passes through it.
    float own_depth = depth_of(gl_FragCoord.z), surface_z = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
    float gap = surface_z > 0.0 ? depth_of(surface_z) - own_depth : 1e30;
    s.color.a *= smoothstep(0.0, 1.0, (z_from_depth.z == 0.0 ? gap : min(gap, own_depth)) / (softness * v.radius));
#endif
