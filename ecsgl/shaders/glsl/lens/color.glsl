#include <lens/place>

uniform sampler2D picture;
uniform vec4 unseen;
layout(location = 0) out vec4 out_color;

void main() {
    vec2 place = source_place();
    out_color = place.x < 0.0 ? unseen : textureLod(picture, place / textureSize(picture, 0), 0.0);
}
