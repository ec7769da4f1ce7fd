// The end of a vertex shader that sees its whole point, segment or triangle: see pulling.py.
const int SIDES = CORNERS < 3 ? CORNERS : 3;
uniform isamplerBuffer array_faces;
#include <arrays>

// A form is the numbers that an array has for a vertex, or 0, and whether they are integers.
int pulled_int(isamplerBuffer array, ivec2 form, int i) {
    return i < form.x ? texelFetch(array, vertex_id_ * form.x + i).r : int(i == 3);
}

float pulled_float(isamplerBuffer array, ivec2 form, int i) {
    int word = pulled_int(array, form, i);
    return i < form.x && form.y == 0 ? intBitsToFloat(word) : float(word);
}

// Have the attributes be those of one corner.
void pull(int corner) {
    vertex_id_ = gl_VertexID / VERTICES * SIDES + corner;
#if CORNERS > 1
    vertex_id_ = texelFetch(array_faces, vertex_id_).r;
#endif
    #include <pull_arrays>
}

// Write a corner's varyings, and return its position.
vec4 run_corner(int corner) {
    pull(corner);
    vertex_main_();
    return gl_Position;
}

// The varyings that are interpolated.
struct Smooth {
    vec4 position;
    #include <smooth_varyings>
};

Smooth keep_corner(int corner) {
    Smooth kept;
    kept.position = run_corner(corner);
    #include <keep_varyings>
    return kept;
}

// Go `t` of the way from the corner that ran last to one that was kept.
void move_to(Smooth kept, float t) {
    gl_Position = mix(gl_Position, kept.position, t);
    #include <mix_varyings>
}

#include <primitive_declarations>

void main() {
    int nth = gl_VertexID % VERTICES;
    int a = nth, b = nth;  // This vertex lies `t` of the way from corner `a` to corner `b`.
    float t = 0.0;
#if FILLED
    run_corner(a);
#else
    #include <primitive_main>
#endif
    #include <primitive_end>
}
