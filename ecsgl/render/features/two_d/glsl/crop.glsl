// `v.crop` runs from -1 to 1 across what an entity may show in.
#pragma vertex_declarations
uniform usamplerBuffer crop_table;  // As crops.py lays it out.

#pragma vertex_end
    vec4 crop = table_row(crop_table, in_slot);
    v.crop = (position.xy - crop.xy) * crop.zw;

#pragma pixel_end
    if (max(abs(v.crop.x), abs(v.crop.y)) > 1.0) discard;
