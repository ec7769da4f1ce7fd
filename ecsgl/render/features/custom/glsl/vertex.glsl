#include <view_block>

uniform usamplerBuffer entity_table, origin_table, datum_table;  // As gpu_scene.py lays them out.
uniform int slot_;
out vec3 offset_;
flat out vec4 tint_;
flat out uint entity_;

vec4 to_clip(vec3 position) {
    vec4 head = uintBitsToFloat(texelFetch(entity_table, 3 * slot_));
    vec4 middle = uintBitsToFloat(texelFetch(entity_table, 3 * slot_ + 1));
    uvec4 tail = texelFetch(entity_table, 3 * slot_ + 2), placed = texelFetch(origin_table, slot_);
    vec3 datum = uintBitsToFloat(texelFetch(datum_table, slot_ * int(view_.has_datums)).xyz);
    mat3 rows = mat3(head.xyz, head.w, middle.xy, middle.zw, uintBitsToFloat(tail.x));
    offset_ = position * rows + (datum - view_.eye_datum) + (uintBitsToFloat(placed.xyz) - view_.eye);
    tint_ = vec4(tail.y & 0xffffu, tail.y >> 16, tail.z & 0xffffu, tail.z >> 16) / 65535.0;
    entity_ = placed.w;
    return view_.clip_from_offset * vec4(offset_, 1);
}

#include <own_vertex>
