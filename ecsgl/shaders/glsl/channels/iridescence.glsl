// KHR_materials_iridescence: interference in a thin film, after Belcour and Barla (2017).
#pragma lobe_declarations
float film;
vec3 dielectric_film, metal_film;

// The eye's response to light that interferes over a path in nanometres: the Fourier transform of
// four Gaussians that fit the XYZ curves. The first and the last are X's.
vec3 fringe(float path, vec3 shift) {
    const vec4 AREAS = vec4(0.84659, 1.00022, 1.00112, 0.15387);
    const vec4 RATES = vec4(1.05620e-2, 1.12802e-2, 1.38758e-2, 1.40737e-2);
    const vec4 FADES = vec4(1.70855e-7, 3.67331e-7, 2.61035e-7, 1.78766e-7);
    const mat3 RGB_FROM_XYZ = mat3(
        3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.0415560, 1.0572252
    );
    vec4 waves = AREAS * cos(RATES * path + shift.xyzx) * exp(-FADES * path * path);
    return RGB_FROM_XYZ * vec3(waves.x + waves.w, waves.yz);
}

// The Fresnel term of a film on a base whose own is `f0` head on.
vec3 film_fresnel(vec3 f0, float ior, float thickness, float cosine) {
    float inner_cosine = sqrt(1.0 - (1.0 - cosine * cosine) / (ior * ior));
    vec3 root = sqrt(clamp(f0, 0.0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    vec3 step_down = (base_ior - ior) / (base_ior + ior);
    float step_in = (ior - 1.0) / (ior + 1.0), top = mix(step_in * step_in, 1.0, schlick(cosine));
    vec3 bottom = mix(step_down * step_down, vec3(1), schlick(inner_cosine));
    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);
    vec3 shift = 3.14159265 * (1.0 + vec3(lessThan(base_ior, vec3(ior))));
    float path = 2.0 * ior * thickness * inner_cosine;
    vec3 waves = sqrt(round_trip) * fringe(path, shift) + round_trip * fringe(2.0 * path, 2.0 * shift);
    return clamp(top + returned + 2.0 * (returned - 1.0 + top) * waves, 0.0, 1.0);
}

#pragma lobe_start
    film = v.iridescence_factors.x;
    float film_thickness = v.iridescence_thickness_factors.y;
#if IRIDESCENCE_MAP
    film *= texture(iridescence_map, iridescence_uv()).r;
#endif
#if IRIDESCENCE_THICKNESS_MAP
    float film_share = texture(iridescence_thickness_map, iridescence_thickness_uv()).g;
    film_thickness = mix(v.iridescence_thickness_factors.x, film_thickness, film_share);
#endif
    film *= min(film_thickness, 1.0);  // One of no thickness is not there.
    dielectric_film = film_fresnel(dielectric_f0, v.iridescence_factors.y, film_thickness, facing);
    metal_film = film_fresnel(s.color.rgb, v.iridescence_factors.y, film_thickness, facing);

#pragma direct_base
    dielectric = mix(dielectric, dielectric_film, film);
    metal = mix(metal, metal_film, film);

#pragma ambient_base
    dielectric = mix(dielectric, dielectric_film * (shares.x + shares.y), film);
    metal = mix(metal, metal_film * (shares.x + shares.y), film);
    passes = mix(passes, 1.0 - max3(dielectric_film), film);
