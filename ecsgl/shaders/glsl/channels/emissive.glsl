#pragma vertex_end
    v.emissive_factors *= tint.rgb;

#pragma surface_channels
    s.emissive = v.emissive_factors;
#if EMISSIVE_MAP
    s.emissive *= texture(emissive_map, emissive_uv()).rgb;
#endif
