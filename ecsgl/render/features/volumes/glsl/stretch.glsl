// Three depth buffers as one image, so that a march takes no more textures for being cut.
uniform sampler2D opaque, before, after;
uniform vec2 planes;

layout(location = 0) out vec4 out_color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    vec2 cuts = max(vec2(texelFetch(before, at, 0).r, texelFetch(after, at, 0).r), planes);
    out_color = vec4(texelFetch(opaque, at, 0).r, cuts.x, 0, cuts.y);
}
