// Three depth buffers as one image, so that a march takes no more textures for being cut.
uniform sampler2D opaque, before, after;
uniform vec2 has_cuts;

layout(location = 0) out vec4 out_color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    float end = has_cuts.x > 0.0 ? texelFetch(before, at, 0).r : 0.0;
    float start = has_cuts.y > 0.0 ? texelFetch(after, at, 0).r : 1.0;
    out_color = vec4(texelFetch(opaque, at, 0).r, end, 0, start);
}
