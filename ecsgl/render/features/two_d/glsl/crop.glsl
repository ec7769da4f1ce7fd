// `v.crop` runs from -1 to 1 across each of the two boxes that an entity may show in.
#pragma vertex_declarations
uniform usamplerBuffer crop_table;  // As crops.py lays it out.

#pragma vertex_end
    for (int i = 0; i < 4; i++) v.crop[i] = dot(table_row(crop_table, 4 * in_slot + i).xyz, vec3(position.xy, 1));

#pragma pixel_end
    if (any(greaterThan(abs(v.crop), vec4(1)))) discard;
