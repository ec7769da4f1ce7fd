// KHR_materials_sheen: the fibres of cloth, after Conty and Kulla (2017). See imaging/sheen.py.
#pragma lobe_declarations
uniform sampler2D sheen_albedo;
vec3 sheen;
float sheen_roughness, sheen_facing, sheen_seen;

float sheen_share(float cosine) {
    return look_up(sheen_albedo, cosine, sheen_roughness).r;
}

// The authors' fit of Smith's lambda for fibres.
float sheen_lambda(float cosine, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec3 curve = mix(vec3(21.5473, 3.82987, 0.19823), vec3(25.3245, 3.32435, 0.16801), smoothness);
    vec2 line = mix(vec2(-1.97760, -4.32054), vec2(-1.27393, -4.85967), smoothness);
    vec2 at = vec2(max(min(cosine, 1.0 - cosine), 1e-9), 0.5);
    vec2 fit = curve.x / (1.0 + curve.y * pow(at, curve.zz)) + line.x * at + line.y;
    return exp(cosine < 0.5 ? fit.x : 2.0 * fit.y - fit.x);
}

// The BRDF of white fibres, times pi and the cosine.
float charlie(float nl, vec3 halfway) {
    float alpha = sheen_roughness * sheen_roughness, sine = length(cross(s.normal, halfway));
    float fibres = (1.0 + 0.5 / alpha) * pow(clamp(sine, 1e-9, 1.0), 1.0 / alpha);
    float masking = 1.0 + sheen_lambda(sheen_facing, alpha) + sheen_lambda(nl, alpha);
    return nl > 0.0 ? fibres / (4.0 * sheen_facing * masking) : 0.0;
}

#pragma lobe_start
    sheen = v.sheen_factors;
    sheen_roughness = v.sheen_roughness_factors;
#if SHEEN_MAP
    sheen *= texture(sheen_map, sheen_uv()).rgb;
#endif
#if SHEEN_ROUGHNESS_MAP
    sheen_roughness *= texture(sheen_roughness_map, sheen_roughness_uv()).a;
#endif
    sheen_roughness = max(sheen_roughness, 0.07);
    sheen_facing = max(facing, 1e-3);
    sheen_seen = sheen_share(facing);

#pragma direct_layers
    shade = shade * (1.0 - max3(sheen) * max(sheen_seen, sheen_share(nl))) + sheen * charlie(nl, halfway);

#pragma ambient_layers
    around = around * (1.0 - max3(sheen) * sheen_seen) + sheen * sheen_seen * diffuse_light;
    behind *= 1.0 - max3(sheen) * sheen_seen;
