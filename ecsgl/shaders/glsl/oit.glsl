// The weighted mean of the order-independent surfaces, over what they leave of the picture.
uniform sampler2D accumulated, weights;

layout(location = 0) out vec4 out_color;

void main() {
    vec4 sum = texelFetch(accumulated, ivec2(gl_FragCoord.xy), 0);
    float weight = texelFetch(weights, ivec2(gl_FragCoord.xy), 0).r;
    out_color = vec4(sum.rgb / max(weight, 1e-12), 1) * (1.0 - sum.a);
}
