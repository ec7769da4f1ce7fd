// Wide lines and large points, as quads of a width in pixels.
#pragma geometry_declarations
#if LINES || RESTS
// Of a line: pixels before the start, past the end, and off the middle. Of a point: off the centre.
noperspective out vec3 stroke;
#endif
#if LINES && RESTS
flat out vec4 course;
#endif

#pragma geometry_main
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
#else
  #if OUTLINE  // The edges of the faces that look away stick out only around the silhouette.
    mat3 corners = mat3(gl_in[0].gl_Position.xyw, gl_in[1].gl_Position.xyw, gl_in[2].gl_Position.xyw);
    if (determinant(corners) > 0.0 != bool(MIRRORED)) return;
  #endif
    line(0, 1);
    line(1, 2);
    if (CORNERS == 3) line(2, 0);  // In half a quad, this is the diagonal.
#endif
}

#pragma pixel_declarations
#if LINES || RESTS
noperspective in vec3 stroke;
#endif

#pragma vertex_input
#if EDGES
    color = material_row(material, EDGES_ROW);
#elif OUTLINE
    color = material_row(material, OUTLINE_ROW);
#endif

#pragma vertex_end
    vec4 sizes = material_row(material, 1) * pixel_ratio;
    v.width = CORNERS == 1 ? sizes.x : bool(OUTLINE) ? 2.0 * sizes.z : sizes.y;

#pragma pixel_end
#if LINES  // Round ends make round joints.
    float beyond = max(stroke.x, stroke.y);
    if (beyond > 0.0 && length(vec2(beyond, stroke.z)) > v.width / 2.0) discard;
#endif
