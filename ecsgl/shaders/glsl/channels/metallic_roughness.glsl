#pragma surface_channels
    s.metallic = v.metallic_roughness_factors.x;
    s.roughness = v.metallic_roughness_factors.y;
#if METALLIC_ROUGHNESS_MAP
    vec4 both = texture(metallic_roughness_map, metallic_roughness_uv());
    s.metallic *= both.b;
    s.roughness *= both.g;
#endif
