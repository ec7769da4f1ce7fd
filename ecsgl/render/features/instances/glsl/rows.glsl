// Reading a row of `Instances`, for placing.glsl.
#pragma vertex_declarations
in vec3 in_positions_row, in_scales_row;
in vec4 in_rotations_row, in_colors_row;
uniform bvec2 row_has;  // Scales, and colours. An absent rotation reads as (0, 0, 0, 1).
uniform float row_hand;  // -1 draws only the rows that are mirrored, and 1 only the others.

#pragma vertex_instance
    int row = gl_InstanceID;
    vec3 row_position = in_positions_row, row_scale = row_has.x ? in_scales_row : vec3(1);
    vec4 row_rotation = in_rotations_row, row_color = in_colors_row;
    bool row_colored = row_has.y, row_aligned = false;
    bool row_drawn = sign(row_scale.x) * sign(row_scale.y) * sign(row_scale.z) < 0.0 == row_hand < 0.0;
