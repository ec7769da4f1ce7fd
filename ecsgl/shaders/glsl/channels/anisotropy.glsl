// KHR_materials_anisotropy: the surface is rougher along one direction, as brushed metal is.
#pragma pixel_declarations
vec3 stretch_axis;
float stretch;

#pragma surface_channels
    vec2 heading = v.anisotropy_factors.xy, brush_uv = v.uv;
    stretch = v.anisotropy_factors.z;
#if ANISOTROPY_MAP
    vec3 brush = texture(anisotropy_map, anisotropy_uv()).rgb;
    heading = mat2(heading, -heading.y, heading.x) * (2.0 * brush.rg - 1.0 + vec2(1e-6, 0));
    stretch *= brush.b;
    brush_uv = anisotropy_uv().xy;
#elif NORMAL_MAP
    brush_uv = normal_uv().xy;
#endif
    mat3 brush_frame = tangent_frame(smooth_normal, brush_uv, side);
    if (brush_frame[0] == vec3(0)) {  // With no UVs, it goes round the world's Y, as a sphere's U does.
        brush_frame[0] = normalize(cross(vec3(0, 1, -1e-4), smooth_normal));
        brush_frame[1] = cross(smooth_normal, brush_frame[0]);
    }
    stretch_axis = brush_frame * vec3(heading, 0);

#pragma lobe_declarations
mat3 stretch_frame;

// As `ggx`, with one roughness along the first axis and another along the second.
float stretched_ggx(vec3 to_light, vec3 halfway) {
    float across = max(s.roughness * s.roughness, 1e-3);
    vec3 alphas = vec3(mix(across, 1.0, stretch * stretch), across, 1);
    vec3 l = to_light * stretch_frame, e = to_eye * stretch_frame, h = halfway * stretch_frame / alphas;
    float masking = max(l.z, 0.0) * length(alphas * e) + max(abs(e.z), 1e-4) * length(alphas * l);
    return 0.5 / (alphas.x * alphas.y * dot(h, h) * dot(h, h) * masking);
}

#pragma lobe_start
    vec3 grooves = normalize(cross(s.normal, stretch_axis) + 1e-12);
    stretch_frame = mat3(cross(grooves, s.normal), grooves, s.normal);
    // A groove mirrors as a cylinder does, whose normal is the one that is nearest to the eye.
    vec3 off_grooves = normalize(to_eye - grooves * dot(grooves, to_eye) + 1e-6 * s.normal);
    float grooved = 1.0 - pow(1.0 - stretch * (1.0 - s.roughness), 4.0);
    mirror_normal = normalize(mix(s.normal, off_grooves, grooved));
    mirror_roughness = sqrt(mix(s.roughness * s.roughness, 1.0, 0.1 * stretch * stretch));

#pragma direct_base
    specular = stretched_ggx(to_light, halfway);
