// One triangle over the whole view, at the far plane.
uniform float far_z;

out vec2 clip;

void main() {
    clip = vec2(gl_VertexID % 2, gl_VertexID / 2) * 4.0 - 1.0;
    gl_Position = vec4(clip, far_z, 1);
}
