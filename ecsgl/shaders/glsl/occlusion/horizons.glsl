// How much of the sky a pixel sees, along a few directions that its neighbours do not take.
//
// The cosine-weighted arcs are those of Jimenez et al.'s GTAO. As in Therrien et al.'s visibility
// bitmask, a sample hides only the sectors that it spans, so light passes behind thin things.
#include <occlusion/texels>

uniform sampler2D source;
uniform vec2 stride;  // The first sample's distance in texels, and its growth at each step.

layout(location = 0) out vec4 out_shade;  // What near things hide, what all do, and z.

const int STEPS = 6, NEAR = 2;
const float PI = 3.14159265;
// A sample is taken to be this deep for each unit that it lies aside. So no length is assumed,
// and what is far in front of a pixel hides next to nothing from it.
const float THICKNESS = 2.0;

ivec2 last;

float z_at(ivec2 texel) {
    bool inside = texel == clamp(texel, ivec2(0), last);
    return texelFetch(source, clamp(texel, ivec2(0), last), 0).r * float(inside);
}

// On a plane z is linear in the picture, so the side that bends less is the texel's own surface.
float slope_of(ivec2 texel, ivec2 by, float z) {
    vec2 near = vec2(z_at(texel - by), z_at(texel + by));
    vec2 bends = abs(2.0 * near - z - vec2(z_at(texel - 2 * by), z_at(texel + 2 * by)));
    return bends.x < bends.y ? z - near.x : near.y - z;
}

// The light that comes from between the eye and an angle, by its cosine and sine, in a half plane
// in which the normal is `n`.
float arc(vec2 n, vec2 at) {
    float small = sqrt(max(1.0 - abs(at.x), 0.0)) * (0.5 * PI - 0.1566 * abs(at.x));
    return n.x * at.y * at.y + n.y * ((at.x < 0.0 ? PI - small : small) - at.x * at.y);
}

uint sectors_before(float share) {
    return (1u << uint(clamp(share * 31.0 + 0.5, 0.0, 31.0))) - 1u;
}

float count(uint bits) {
    bits -= bits >> 1 & 0x55555555u;
    bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
    return float(((bits + (bits >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24);
}

void main() {
    ivec2 own = ivec2(gl_FragCoord.xy);
    last = textureSize(source, 0) - 1;
    float z = z_at(own);
    vec3 point = point_at(own, depth_of(z));
    vec2 slope = vec2(slope_of(own, ivec2(1, 0), z), slope_of(own, ivec2(0, 1), z));
    vec2 rise = slope / (extent.zw * z_per_width(z));
    vec3 ray = z_from_depth.z == 0.0 ? vec3(0, 0, -1) : point / -point.z;
    vec3 normal = normalize(vec3(rise, 1.0 + dot(rise, ray.xy))), to_eye = -normalize(ray);

    // Any 3x3 texels cover the angles and the near distances evenly, and any 9x9 the far ones too.
    vec2 cell = mod(vec2(own) + 0.5, 3.0) - 0.5, block = floor(mod(vec2(own) + 0.5, 9.0) / 3.0);
    vec2 coarse = (3.0 * cell + cell.yx) / 9.0, fine = (3.0 * block + block.yx + 0.5) / 9.0;
    float angle = (coarse.x + fine.x / 9.0) * PI / 2.0, total = 1e-9;
    vec2 way = vec2(cos(angle), sin(angle)), hidden = vec2(0);
    for (int side = 0; side < 4 && z > 0.0; side++) {
        way = vec2(-way.y, way.x);
        vec3 aside = vec3(way * extent.zw, 0);
        aside = normalize(aside - to_eye * dot(aside, to_eye));
        vec2 n = vec2(max(dot(normal, to_eye), 1e-3), dot(normal, aside));
        vec2 horizon = normalize(vec2(-n.y, n.x));
        float whole = max(arc(n, horizon), 1e-9), per_whole = 1.0 / whole;
        vec2 jitter = fract(vec2(coarse.y, fine.y + coarse.y * 1.111) + float(side) * 0.382);
        vec2 reach = stride.x * pow(stride.yy, jitter);
        uint covered = 0u, near = 0u;
        for (int i = 0; i < STEPS; i++, reach *= stride.y) {
            ivec2 texel = ivec2(floor(gl_FragCoord.xy + way * (i < NEAR ? reach.x : reach.y)));
            float other = z_at(texel);
            vec3 apart = (point_at(texel, depth_of(other)) - point) / scale_at(-point.z);
            apart *= inversesqrt(dot(apart, apart));
            float cosine = dot(apart, to_eye), sine = sqrt(max(1.0 - cosine * cosine, 1e-6));
            vec2 back = normalize(vec2(cosine - THICKNESS * sine, sine));
            float start = arc(n, vec2(cosine, sine)) * per_whole;
            float end = back.x > horizon.x ? arc(n, back) * per_whole : 1.0;
            uint span = sectors_before(end) & ~sectors_before(start);
            bool above = other > 0.0 && cosine > horizon.x && dot(apart, normal) > 0.03;
            covered |= above ? span : 0u;
            near = i < NEAR ? covered : near;
        }
        hidden += whole / 31.0 * vec2(count(near), count(covered));
        total += whole;
    }
    out_shade = vec4(hidden / total, z, 0);
}
