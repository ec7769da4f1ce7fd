// The weighted mean of the order-independent surfaces, over what they leave of the picture.
uniform sampler2D accumulated, weights;

layout(location = 0) out vec4 out_color;

void main() {
    vec4 sum = texelFetch(accumulated, ivec2(gl_FragCoord.xy), 0);
    float weight = texelFetch(weights, ivec2(gl_FragCoord.xy), 0).r;
    vec3 mean = min(sum.rgb / max(weight, 1e-12), 65504.0);  // HDR light may add up to infinity.
    out_color = vec4(mean, 1) * (1.0 - sum.a);
}
