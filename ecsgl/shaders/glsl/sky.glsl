#define SKY_PASS  // Lights may show more here than they do in a mirror.
#include <view>

in vec2 clip;
layout(location = 0) out vec4 out_color;

vec3 sky = vec3(0);

void receive(vec3 direction, vec3 radiance, vec3 ambient, vec3 reflected) {
    sky += reflected;
}

#include <lights>

void main() {
    vec3 ray = normalize(ray_from_clip * vec3(clip, 1));
    gather_light(eye, ray, ray, 0.0);
    out_color = vec4(sky, 1);
}
