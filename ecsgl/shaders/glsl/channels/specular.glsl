// KHR_materials_specular and KHR_materials_ior: how much a non-metal reflects, and in what colour.
#pragma lobe_declarations
float dielectric_f90;

#pragma lobe_start
    dielectric_f0 = v.specular_color_factors;
    dielectric_f90 = v.specular_factors;
#if SPECULAR_COLOR_MAP
    dielectric_f0 *= texture(specular_color_map, specular_color_uv()).rgb;
#endif
#if SPECULAR_MAP
    dielectric_f90 *= texture(specular_map, specular_uv()).a;
#endif
    dielectric_f0 = min(dielectric_f0, 1.0) * dielectric_f90;

#pragma direct_base
    dielectric = mix(dielectric_f0, vec3(dielectric_f90), fresnel);

#pragma ambient_base
    dielectric = dielectric_f0 * shares.x + dielectric_f90 * shares.y;
    // The table's share is for an F0 of 0.04, and gives the mean of Schlick's term away.
    passes = 1.0 - mix(dielectric_f90, max3(dielectric_f0), shares.z / 0.96);
    passes = min(passes, 1.0 - max3(dielectric));
