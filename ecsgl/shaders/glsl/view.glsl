// Positions are offsets from the eye, which keeps their precision far from the origin.
layout(std140) uniform View {
    mat4 clip_from_offset;
    vec4 depth_from_offset;
    vec3 eye;
    float pixel_ratio;
};
