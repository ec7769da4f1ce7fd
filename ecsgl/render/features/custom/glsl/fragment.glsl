#include <view_block>

uniform int slot_;
in vec3 offset_;
flat in vec4 tint_;
flat in uint entity_;
#if IDS_
layout(location = 0) out uvec4 ids_;
layout(location = 1) out float depth_;
  #if NORMALS_
layout(location = 2) out vec4 normal_;
  #endif
#elif COLOR_
layout(location = 0) out vec4 color_;
#endif

void emit(vec4 color) {
#if TINT_FADES_  // What is more than half clear casts no shadow.
    if (tint_.a < (bool(COLOR_) || bool(IDS_) ? 0.5 / 255.0 : 0.5)) discard;
    color.a = slot_ < 0 ? color.a : 1.0;
#endif
    color *= tint_;
    // No slot is negative. But the driver cannot know, so each pass keeps the inputs of the colour.
#if !COLOR_
    if (slot_ < 0 && dot(color, vec4(1)) < 0.0) discard;
#endif
    float alpha = bool(BLENDED_) || slot_ < 0 ? clamp(color.a, 0.0, 1.0) : 1.0;
    float depth = dot(view_.depth_from_offset, vec4(offset_, 1));
#if IDS_
  #if NORMALS_
    vec3 across = cross(dFdx(offset_), dFdy(offset_));
    normal_ = vec4(across / max(length(across), 1e-30), 0);
  #endif
    if (alpha < 0.5 / 255.0) discard;
    ids_ = uvec4(entity_, gl_PrimitiveID, slot_, 0);
    depth_ = depth;
#elif COLOR_
    float way = max((view_.z_from_depth.z == 0.0 ? depth : length(offset_)) - view_.fog_shape.x, 0.0);
    float left = exp(-view_.fog_shape.y * way) * max(1.0 - view_.fog_shape.z * way, 0.0);
    color_ = vec4(min(mix(view_.fog_color.rgb, color.rgb, left), view_.brightest), 1) * alpha;
#endif
}

#include <own_fragment>
