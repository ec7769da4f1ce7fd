// KHR_materials_clearcoat: varnish over all the rest, with a normal and a roughness of its own.
#pragma pixel_declarations
vec3 coat_normal;

#pragma surface_channels
    coat_normal = smooth_normal;
#if CLEARCOAT_NORMAL_MAP
    mat3 coat_frame = tangent_frame(smooth_normal, clearcoat_normal_uv().xy, side);
    vec4 coat_bump = texture(clearcoat_normal_map, clearcoat_normal_uv());
    coat_normal = bumped(coat_frame, coat_bump, v.clearcoat_normal_factors);
#endif

#pragma lobe_declarations
float coat, coat_roughness;  // The first is the share of light that it takes.

#pragma lobe_start
    float coat_facing = face_the_eye(coat_normal);
    coat = v.clearcoat_factors * mix(0.04, 1.0, schlick(coat_facing));
    coat_roughness = v.clearcoat_roughness_factors;
#if CLEARCOAT_MAP
    coat *= texture(clearcoat_map, clearcoat_uv()).r;
#endif
#if CLEARCOAT_ROUGHNESS_MAP
    coat_roughness *= texture(clearcoat_roughness_map, clearcoat_roughness_uv()).g;
#endif

#pragma direct_layers
    float coat_light = max(dot(coat_normal, to_light), 0.0) * ggx(coat_normal, to_light, halfway, coat_roughness);
    shade = mix(shade, vec3(coat_light), coat);

#pragma ambient_layers
    vec4 coat_shares = look_up(reflectance, coat_facing, coat_roughness);
    vec3 coat_mirror = normalize(mix(reflect(-to_eye, coat_normal), coat_normal, coat_shares.w));
    vec3 on_coat = light_from(coat_mirror, coat_roughness) * (coat_shares.x + coat_shares.y);
    around = mix(around, on_coat, coat);
    behind *= 1.0 - coat;
    s.emissive *= 1.0 - coat;
