// A guide's vertices count from the bottom left of its view, wherever its entity is.
#pragma vertex_input
    pixel_basis = mat2(pixel_ratio);
    pixel_origin = hud_rect.xy;
    position = in_positions;
#if PIVOTED
    position += mesh_datum;
#endif
    shape_quad(position, uv);
