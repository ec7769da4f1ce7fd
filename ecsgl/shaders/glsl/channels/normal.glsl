#pragma surface_channels
#if NORMAL_MAP
    mat3 normal_frame = tangent_frame(s.normal, normal_uv().xy, side);
    s.normal = bumped(normal_frame, texture(normal_map, normal_uv()), v.normal_factors);
#endif
