// Turns points and lines into quads of a width in pixels, and tells pixels their corners' labels.
#include <view>

#if CORNERS == 1
layout(points) in;
#elif CORNERS == 2
layout(lines) in;
#else
layout(triangles) in;
#endif
#if LINES && CORNERS > 2
layout(triangle_strip, max_vertices = 12) out;
#else
layout(triangle_strip, max_vertices = 4) out;
#endif

in Varyings {
    #include <varyings>
} v_in[];

out Varyings {
    #include <varyings>
} v;

#if LINES || RESTS
// Of a line: pixels before the start, past the end, and off the middle. Of a point: off the centre.
noperspective out vec3 stroke;
#endif
#if LINES && RESTS
flat out vec4 course;
#endif
#if CORNER_LABELS
out vec3 corner_weights;
#include <label_outputs>
#endif

// A vertex `t` of the way from corner `a` to corner `b`, moved by some pixels.
void emit(int a, int b, float t, vec2 pixels) {
    #include <copy_varyings>
    #include <pass_labels>
#if CORNER_LABELS
    corner_weights = mix(mat3(1)[a], mat3(1)[b], t);
#endif
    vec4 position = mix(gl_in[a].gl_Position, gl_in[b].gl_Position, t);
    gl_Position = position + vec4(2.0 * pixels / view_size * position.w, 0, 0);
    gl_PrimitiveID = gl_PrimitiveIDIn;
    EmitVertex();
}

#if LINES
void line(int a, int b) {
    vec4 p = gl_in[a].gl_Position, q = gl_in[b].gl_Position;
    // An end behind the near plane has no place on the screen, so the line is cut there first.
    float before = p.w - p.z, after = q.w - q.z;
    if (before < 0.0 && after < 0.0) return;
    float cut = before / (before - after);
    float start = before < 0.0 ? cut : 0.0, stop = after < 0.0 ? cut : 1.0;
    vec4 from = mix(p, q, start), to = mix(p, q, stop);
    vec2 run = (to.xy / to.w - from.xy / from.w) * view_size / 2.0;
    float size = length(run), radius = v_in[a].width / 2.0;
    vec2 along = radius * (size > 1e-4 ? run / size : vec2(1, 0)), across = vec2(-along.y, along.x);
    for (int i = 0; i < 4; i++) {
        float end = i < 2 ? -1.0 : 1.0, side = i % 2 == 0 ? -1.0 : 1.0;
        vec2 beyond = vec2(radius, -size - radius);
        stroke = vec3(i < 2 ? beyond : beyond.yx, side * radius);
  #if RESTS
        course = vec4(along / radius, from.z / from.w, to.z / to.w);
  #endif
        emit(a, b, i < 2 ? start : stop, end * along + side * across);
    }
    EndPrimitive();
}
#endif

void main() {
#if CORNERS == 1
    for (int i = 0; i < 4; i++) {
        vec2 corner = (vec2(i % 2, i / 2) - 0.5) * v_in[0].width;
  #if RESTS
        stroke = vec3(corner, 0);
  #endif
        emit(0, 0, 0.0, corner);
    }
#elif CORNERS == 2
    line(0, 1);
#elif LINES
  #if OUTLINE  // The edges of the faces that look away stick out only around the silhouette.
    mat3 corners = mat3(gl_in[0].gl_Position.xyw, gl_in[1].gl_Position.xyw, gl_in[2].gl_Position.xyw);
    if (determinant(corners) > 0.0 != bool(MIRRORED)) return;
  #endif
    line(0, 1);
    line(1, 2);
    if (CORNERS == 3) line(2, 0);  // In half a quad, this is the diagonal.
#else
    for (int i = 0; i < 3; i++) emit(i, i, 0.0, vec2(0));
#endif
}
