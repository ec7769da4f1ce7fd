#pragma surface_channels
#if OCCLUSION_MAP
    s.occlusion = mix(1.0, texture(occlusion_map, occlusion_uv()).r, v.occlusion_factors);
#endif
