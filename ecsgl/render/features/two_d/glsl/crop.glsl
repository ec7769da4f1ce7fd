// `v.crop` runs from -1 to 1 across what an entity may show in.
#pragma vertex_declarations
uniform usamplerBuffer crop_table;  // As crops.py lays it out.

#pragma vertex_end
    mat2x3 crop = mat2x3(table_row(crop_table, 2 * in_slot).xyz, table_row(crop_table, 2 * in_slot + 1).xyz);
    v.crop = vec3(position.xy, 1) * crop;

#pragma pixel_end
    if (max(abs(v.crop.x), abs(v.crop.y)) > 1.0) discard;
