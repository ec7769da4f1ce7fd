// A light's share of the light map.
in vec2 spot;
flat in vec4 light;
layout(location = 0) out vec4 out_color;

void main() {
    float squared = dot(spot, spot), left = max(1.0 - squared, 0.0);
    // A cone fades over the outer quarter of its angle.
    float ahead = spot.x * inversesqrt(max(squared, 1e-12)), edge = cos(light.w);
    float within = (ahead - edge) / max(cos(0.75 * light.w) - edge, 1e-6);
    out_color = vec4(light.rgb * left * left * (light.w > 3.1415 ? 1.0 : smoothstep(0.0, 1.0, within)), 0);
}
