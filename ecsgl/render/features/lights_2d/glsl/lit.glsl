// A 2D entity's colour, times its view's light map.
#pragma vertex_end
    v.in_view = 0.5 * gl_Position.xy + 0.5;

#pragma pixel_declarations
uniform sampler2D light_map;

vec3 light_2d() {
    return textureLod(light_map, v.in_view, 0.0).rgb;
}

#pragma base_color
    color.rgb *= light_2d();
