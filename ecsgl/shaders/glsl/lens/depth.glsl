// The depth buffer, for effects to read.
#include <lens/place>

uniform sampler2D depths;
layout(location = 0) out float out_z;

void main() {
    vec2 place = source_place();
    out_z = place.x < 0.0 ? 0.0 : texelFetch(depths, ivec2(place), 0).r;
}
