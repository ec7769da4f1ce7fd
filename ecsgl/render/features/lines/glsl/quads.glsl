// Wide lines and large points, as quads of a width in pixels.
#pragma primitive_declarations
#if LINES || RESTS || ROUND
// Of a line: pixels before the start, past the end, and off the middle. Of a point: off the centre.
noperspective out vec3 stroke;
#endif
#if LINES && RESTS
flat out vec4 course;
#endif
#if EDGES && CORNERS == 3
uniform isamplerBuffer array_neighbors;  // As neighbors.py lays it out.

vec3 point_of(int corner) {
    run_corner(corner);
    return shaped_;
}

// Whether the triangle beyond a side lies flat with this one.
bool is_diagonal(int side) {
    int first = gl_VertexID / VERTICES * 3, far = texelFetch(array_neighbors, first + side).r;
    if (far < 0) return false;
    vec3 start = point_of(side), along = normalize(point_of((side + 1) % 3) - start);
    vec3 own = normalize(cross(along, point_of((side + 2) % 3) - start));
    return distance(own, normalize(cross(point_of(far - first) - start, along))) < 1e-3;
}
#endif

#pragma primitive_main
    int i = nth % 4;
    vec2 towards = vec2(i / 2, i % 2) * 2.0 - 1.0;
#if LINES
    a = nth / 4;  // Half a quad has no third side: that is the diagonal.
    b = (a + 1) % SIDES;
  #if OUTLINE
    vec4 third = run_corner((a + 2) % 3);
  #endif
  #if EDGES && CORNERS == 3
    bool diagonal = is_diagonal(a);
  #else
    const bool diagonal = false;
  #endif
    Smooth end = keep_corner(b);
    vec4 p = run_corner(a), q = end.position;
    // An end behind the near plane has no place on the screen, so the line is cut there first.
    float before = p.w - p.z, after = q.w - q.z, cut = before / (before - after);
    bool hidden = diagonal || (before < 0.0 && after < 0.0);
  #if OUTLINE  // The edges of the faces that look away stick out only around the silhouette.
    // In the face's own order, so that all its vertices round alike.
    mat3 face = a == 0 ? mat3(p.xyw, q.xyw, third.xyw)
        : a == 1 ? mat3(third.xyw, p.xyw, q.xyw) : mat3(q.xyw, third.xyw, p.xyw);
    hidden = hidden || determinant(face) > 0.0 != bool(MIRRORED);
  #endif
    float start = before < 0.0 ? cut : 0.0, stop = after < 0.0 ? cut : 1.0;
    vec4 from = mix(p, q, start), to = mix(p, q, stop);
    vec2 run = (to.xy / to.w - from.xy / from.w) * view_size / 2.0;
    float size = length(run), radius = v.width / 2.0;
    vec2 along = radius * (size > 1e-4 ? run / size : vec2(1, 0));
    vec2 beyond = vec2(radius, -size - radius), pixels = mat2(along, -along.y, along.x) * towards;
    stroke = vec3(i < 2 ? beyond : beyond.yx, towards.y * radius);
  #if RESTS
    course = vec4(along / radius, from.z / from.w, to.z / to.w);
  #endif
    t = i < 2 ? start : stop;
    move_to(end, t);
#else
    a = b = 0;
    run_corner(0);
    vec2 pixels = towards.yx * (v.width + float(ROUND)) / 2.0;
    bool hidden = false;
  #if RESTS || ROUND
    stroke = vec3(pixels, 0);
  #endif
#endif
    gl_Position.xy += 2.0 * pixels / view_size * gl_Position.w;
    if (hidden) gl_Position = vec4(2, 2, 2, 1);

#pragma pixel_declarations
#if LINES || RESTS || ROUND
noperspective in vec3 stroke;
#endif

#pragma vertex_declarations
vec3 shaped_;  // The last corner, once it is deformed.

#pragma vertex_input
#if EDGES
    color = material_row(material, EDGES_ROW);
#elif OUTLINE
    color = material_row(material, OUTLINE_ROW);
#endif

#pragma vertex_end
    shaped_ = deformed;
    vec4 sizes = material_row(material, 1) * pixel_ratio;
    v.width = CORNERS == 1 ? sizes.x : bool(OUTLINE) ? 2.0 * sizes.z : sizes.y;
#ifdef WORLD_SIZE_ROW  // However far it is, it covers a pixel's centre.
    v.width = max(world_size / pixel_at(gl_Position.w), bool(ROUND) ? 1.42 : 1.0);
#endif

#pragma pixel_end
#if LINES  // Round ends make round joints.
    float beyond = max(stroke.x, stroke.y);
    if (beyond > 0.0 && length(vec2(beyond, stroke.z)) > v.width / 2.0) discard;
#elif ROUND
    if (!covered(v.width / 2.0 - length(stroke.xy))) discard;
#endif
