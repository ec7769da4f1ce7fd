direction = towards;
radiance = color * direct;

// The curves are those of imaging/atmosphere.py, over the sun's bearing and up.
vec2 n = vec2(dot(normal, ahead), dot(normal, up));
vec2 r = vec2(dot(reflection, ahead), dot(reflection, up));
mat3x4 even = mat3x4(even_r, even_g, even_b);
ambient = color * max(vec4(1, n, n.y * n.y) * even, 0.0);

float blur = roughness * roughness, t = sqrt(sqrt(max(r.y, 0.0) + 0.1 * blur + LIFT));
vec4 powers = vec4(1, t, t * t, t * t * t);
vec3 away = powers * mat3x4(away_r, away_g, away_b);
vec3 near = powers * mat3x4(near_r, near_g, near_b);
vec3 glow = powers * mat3x4(glow_r, glow_g, glow_b);
float sunward = dot(reflection, sun), bearing = 0.5 + 0.5 * r.x, g = FORWARD * (1.0 - 0.5 * blur);
float lobe = inversesqrt(max(1.0 + g * g - 2.0 * g * sunward, 1e-4));
vec3 air = mix(away * away, near * near, bearing * bearing) * (0.9 + 0.3 * sunward * sunward);
air += glow * glow * (1.0 - g * g) * lobe * lobe * lobe;

#ifdef SKY_PASS  // Surfaces get the sun and the moon as direct light, and the clouds as a veil.
float pixel = length(fwidth(reflection)) + 1e-9, apart = length(reflection - towards);
vec3 beyond = body * (clamp(0.5 - (apart - 0.012) / pixel, 0.0, 1.0) + 0.012 * exp2(-60.0 * apart));

// A star in a few cells of a grid that turns with the sun.
vec3 turned = 90.0 * reflection * mat3(sun, cross(pole, sun), pole), cell = floor(turned);
uvec3 seed = uvec3(ivec3(cell) + 128);
const uvec4 PRIMES = uvec4(0x9e3779b1u, 0x85ebca6bu, 0x27d4eb2fu, 0x165667b1u);
uvec4 mixed = (seed.x | seed.y << 8 | seed.z << 16) * PRIMES;
vec4 luck = vec4(ivec4((mixed ^ mixed >> 15) * 0xc2b2ae35u >> 8)) / 16777216.0;
vec3 miss = turned - 90.0 * normalize(cell + 0.3 + 0.4 * luck.xyz);
float area = pow(max(35.0 * pixel, 0.04), 2.0);
float star = pow(luck.w, 70.0) * exp2(-dot(miss, miss) / area) * min(0.015 / area, 2.0);
beyond += weather.y * star * mix(vec3(1, 0.8, 0.6), vec3(0.7, 0.8, 1), luck.z);

// A layer of value noise, which is lit where it thins out towards the light.
mat2x3 level = mat2x3(east, cross(east, up));
vec2 place = 1.6 * reflection * level / (max(r.y, 0.0) + 0.16) + 7.3, slope = vec2(0);
float density = 0.0, share = 0.5;
for (int i = 0; i < 6 && weather.x > 0.0 && r.y > 0.0; i++, share *= 0.5) {
    vec2 f = fract(place), s = f * f * (3.0 - 2.0 * f);
    uvec2 at = uvec2(ivec2(floor(place)) + 4096);
    uvec4 bits = (at.x + uvec4(0, 1, 0, 1)) * PRIMES.x ^ (at.y + uvec4(0, 0, 1, 1)) * PRIMES.y;
    vec4 corners = vec4(ivec4((bits ^ bits >> 15) * 0xc2b2ae35u >> 8)) / 16777216.0;
    vec2 rows = mix(corners.xz, corners.yw, s.x), columns = mix(corners.xy, corners.zw, s.y);
    density += share * mix(rows.x, rows.y, s.y);
    slope += share * 6.0 * f * (1.0 - f) * vec2(columns.y - columns.x, rows.y - rows.x);
    place = mat2(1.9, 0.7, -0.7, 1.9) * place + 3.7;
}
float depth = density - 0.72 + weather.x * (0.4 + 0.4 * weather.x);
float lit = 0.85 - 1.7 * depth - 0.45 * dot(slope, (towards - 0.7 * reflection) * level);
lit = clamp(lit, 0.1 + 0.5 * density * density, 1.0);
air = mix(air, overcast, weather.x * weather.x * exp2(-6.0 * max(r.y, 0.0)));  // Far ones merge.
vec3 cloud = mix(shade, air, 0.25) + high * lit * (0.8 + 0.12 * lobe);
float cover = smoothstep(0.0, 0.18, depth) * smoothstep(0.0, 0.2, r.y) * min(20.0 * weather.x, 1.0);
air = mix(air + beyond * smoothstep(-0.02, 0.08, r.y), cloud, cover);
#else
air = air * sieve + veil;
#endif

// The ground fades into the haze at the horizon.
float below = smoothstep(-0.8 * blur, 0.02 + 1.2 * blur, -r.y);
reflected = mix(air, land, below * (1.0 - 0.75 * exp2(18.0 * min(r.y, 0.0) - 9.0 * blur)));
vec3 widest = max(vec4(1, r, r.y * r.y) * even, 0.0);
reflected = color * mix(reflected, widest, smoothstep(0.1, 0.9, blur));
