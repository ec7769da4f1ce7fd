#define SKY_PASS  // Lights may show more here than they do in a mirror.
#include <view>

#if TILED
flat in int tile;
in vec3 towards;
#else
in vec2 clip;
#endif
layout(location = 0) out vec4 out_color;

vec3 sky = vec3(0);

void receive(vec3 direction, vec3 radiance, vec3 ambient, vec3 reflected) {
    sky += reflected;
}

#include <lights>

void main() {
#if TILED
    enter_tile(tile);
#else
    vec3 towards = ray_from_clip * vec3(clip, 1);
#endif
    vec3 ray = normalize(towards);
    gather_light(eye, ray, ray, 0.0);
    out_color = vec4(sky, 1);
}
