// Edit this file while live_shader.py runs: each save shows at once.

#pragma common
float swell(vec3 p, float t) {
    return sin(9.0 * p.x + t) * sin(9.0 * p.y + 1.3 * t) * sin(9.0 * p.z + 0.7 * t);
}

#pragma vertex
float t = time + phase;
height = swell(position, t);
// The normal leans against the slope of the swell.
vec2 e = vec2(0.01, 0);
vec3 slope = vec3(swell(position + e.xyy, t), swell(position + e.yxy, t), swell(position + e.yyx, t));
slope = amount * (slope - height) / e.x;
position += normal * amount * height;
normal -= slope - normal * dot(normal, slope);

#pragma surface
float crest = smoothstep(0.15, 0.3, height);
color.rgb = mix(color.rgb, trim.rgb, crest);
metallic = crest;
roughness = 0.3;

#pragma fragment
color.rgb += 0.25 * trim.rgb * pow(1.0 - max(dot(normal, view), 0.0), 4.0);
