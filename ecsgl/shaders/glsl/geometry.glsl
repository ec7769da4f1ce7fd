// The geometry stage, for features that ask for one. It passes filled faces through.
#include <view>

#if CORNERS == 1
layout(points) in;
#elif CORNERS == 2
layout(lines) in;
#else
layout(triangles) in;
#endif
layout(triangle_strip, max_vertices = MAX_VERTICES) out;

in Varyings {
    #include <varyings>
} v_in[];

out Varyings {
    #include <varyings>
} v;

#include <geometry_declarations>

// A vertex `t` of the way from corner `a` to corner `b`, moved by some pixels.
void emit(int a, int b, float t, vec2 pixels) {
    #include <copy_varyings>
    #include <geometry_emit>
    vec4 position = mix(gl_in[a].gl_Position, gl_in[b].gl_Position, t);
    gl_Position = position + vec4(2.0 * pixels / view_size * position.w, 0, 0);
    gl_PrimitiveID = gl_PrimitiveIDIn;
    EmitVertex();
}

#if FILLED
void main() {
    for (int i = 0; i < 3; i++) emit(i, i, 0.0, vec2(0));
}
#else
#include <geometry_main>
#endif
