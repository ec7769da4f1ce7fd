// Blended rows come in the view's order: see order.py.
#pragma vertex_declarations
uniform isamplerBuffer row_order, particle_order;

int sorted_row(isamplerBuffer order, int place) {
    return texelFetch(order, texelFetch(order, in_slot).r + place).r;
}

#pragma vertex_end
#if ROW_FACES
    v.row_mirrored = int(row_hand < 0.0);
    v.row_backs = ROW_TURNS > 1 ? 1 - gl_InstanceID % 2 : 0;
#endif

#pragma pixel_declarations
#if ROW_FACES
#define FRONT_FACING (gl_FrontFacing != (v.row_mirrored > 0))
#endif

#pragma pixel_end
#if ROW_CULLS
    if (FRONT_FACING == (v.row_backs > 0)) discard;
#endif
