// From values to colours. A span is the low end and the inverse length of the range, for each axis;
// with one axis, z says whether it is centred. Options are the hidden range, the rate and the mode.
#pragma pixel_declarations
vec4 from_palette(sampler2D palette, vec2 fraction) {
    vec2 size = vec2(textureSize(palette, 0));
    return textureLod(palette, (clamp(fraction, 0.0, 1.0) * (size - 1.0) + 0.5) / size, 0.0);
}

// No NaN or infinity is uploaded: each becomes this number, which is never interpolated.
const float GAP = 1.329228e36;

bool is_gap(float value) {
    return value > GAP / 2.0;
}

bool is_hidden(float value, vec4 options) {
    return is_gap(value) || (value > options.x && value < options.y);
}

// How far up its range a value is, or in a centred one, how far from the middle.
float strength(float value, vec4 span) {
    float fraction = (value - span.x) * span.y;
    return span.z > 0.0 ? abs(2.0 * fraction - 1.0) : fraction;
}

float gap_or_strength(float value, vec4 span) {
    return is_gap(value) ? GAP : strength(value, span);
}

bool by_strength = false;  // Whether greater values are more opaque, as in a composite.

vec4 ramp(sampler2D palette, float value, vec4 span, vec4 options) {
    if (is_hidden(value, options)) return vec4(0);
    vec4 color = from_palette(palette, vec2((value - span.x) * span.y, 0));
    if (by_strength) color.a *= clamp(strength(value, span), 0.0, 1.0);
    return color;
}

vec4 grid(sampler2D palette, vec2 value, vec4 span, vec4 options) {
    if (is_hidden(value.x, options) || is_gap(value.y)) return vec4(0);
    return from_palette(palette, (value - span.xz) * span.yw);
}

vec4 labels(sampler2D palette, float value, vec4 span, vec4 options) {
    ivec2 size = textureSize(palette, 0);
    float index = round(value) - span.x;
    if (is_hidden(value, options) || index < 0.0 || index >= float(size.x * size.y)) return vec4(0);
    return texelFetch(palette, ivec2(int(index) % size.x, int(index) / size.x), 0);
}

// A colour's value is its brightest channel, or else its alpha.
float rgb_value(vec4 own) {
    return max(own.r, max(own.g, own.b));
}

float rgba_value(vec4 own) {
    return own.a;
}

vec4 rgba(vec4 own, float value, vec4 span, vec4 options) {
    if (is_hidden(value, options)) return vec4(0);
    vec4 color = clamp((vec4(own.rgb, value) - span.x) * span.y, 0.0, 1.0);
    return vec4(from_srgb(color.rgb), color.a);
}

vec4 rgb(vec4 own, float value, vec4 span, vec4 options) {
    vec4 color = rgba(own, value, span, options);
    return vec4(color.rgb, by_strength || is_hidden(value, options) ? color.a : 1.0);
}

bool outside(vec3 ijk) {
    return any(greaterThan(abs(ijk - 0.5), vec3(0.5001)));
}

vec4 voxel_color(sampler3D voxels, vec3 ijk) {
    return textureLod(voxels, ijk.zyx, 0.0);
}

float voxel(sampler3D voxels, vec3 ijk) {
    return voxel_color(voxels, ijk).r;
}

// A gap fills its own voxel and no more: elsewhere, the others share out its weight.
float voxel_among_gaps(sampler3D voxels, vec3 ijk) {
    ivec3 last = textureSize(voxels, 0) - 1;
    vec3 at = clamp(ijk.zyx * vec3(last + 1) - 0.5, vec3(0), vec3(last));
    ivec3 own = ivec3(at + 0.5), other = ivec3(ceil(at) + floor(at)) - own;
    float centre = texelFetch(voxels, own, 0).r;
    if (is_gap(centre)) return GAP;
    vec3 away = abs(at - vec3(own));
    vec2 sum = vec2(0, (1.0 - away.x) * (1.0 - away.y) * (1.0 - away.z));
    for (int i = 1; i < 8; i++) {
        ivec3 side = ivec3(i, i >> 1, i >> 2) & 1;
        vec3 share = mix(1.0 - away, away, bvec3(side));
        float value = texelFetch(voxels, own + side * (other - own), 0).r;
        sum += is_gap(value) ? vec2(0) : share.x * share.y * share.z * vec2(value - centre, 1);
    }
    return centre + sum.x / sum.y;
}

#if CORNER_LABELS
in vec3 corner_weights;
#endif

float nearest(vec3 values, vec3 w) {
    return w.x >= max(w.y, w.z) ? values.x : w.y >= w.z ? values.y : values.z;
}

// Likewise, a gap at a corner takes only the part of a face where that corner weighs the most.
float among_gaps(vec3 values, vec3 w) {
    float centre = nearest(values, w);
    w *= step(values, vec3(GAP / 2.0));
    return is_gap(centre) ? GAP : centre + dot(w, values - centre) / (w.x + w.y + w.z);
}

vec2 among_gaps(mat3x2 pairs, vec3 w) {
    mat2x3 values = transpose(pairs);
    return vec2(among_gaps(values[0], w), among_gaps(values[1], w));
}

float measured = 0.0;  // How much of the pixel's colour is from a palette.
#include <face_on_ambient>

// `below` and the surface's own `base` are premultiplied, as the result is.
vec4 stack(vec4 below, vec4 base, vec4 overlay, vec4 options, float has_palette) {
#if TRUE_COLOR
    measured = mix(measured, 1.0, has_palette * overlay.a * options.z);
#endif
    vec4 own = vec4(overlay.rgb, 1) * overlay.a;
    int mode = int(options.w);
    vec4 result =
        mode == 0 ? (overlay.a > 0.0 ? own + base * (1.0 - overlay.a) : below)    // Replace.
        : mode == 1 ? vec4(below.rgb * (own.rgb + 1.0 - overlay.a), below.a)    // Modulate.
        : mode == 2 ? own + below * (1.0 - overlay.a)                           // Blend.
        : mode == 3 ? vec4(below.rgb + own.rgb, max(below.a, overlay.a))        // Add.
        : vec4(own.rgb * below.a + below.rgb * (1.0 - overlay.a), below.a);     // Decal.
    return mix(below, result, options.z);
}

#include <overlay_functions>

int first_layer = 0;

// A range of the overlays over a premultiplied colour, at a position in the volumes' space.
vec4 paint(vec4 base, vec3 at, ivec2 layers) {
    vec4 color = base;
    #include <stack_overlays>
    return color;
}

#pragma base_color
#if !VOLUME
    color = vec4(color.rgb, 1) * (clear ? color.a : 1.0);
#endif
#if VOLUME || ISOSURFACE
    color = unscaled(paint(color, v.local, ivec2(first_layer, 99))) * v.tint;
#else
    color = unscaled(paint(color, v.offset, ivec2(first_layer, 99))) * v.tint;
#endif

#pragma after_lighting
#if TRUE_COLOR  // The default rig's lights are tinted, and to one side. Data is lit from the eye.
    float facing = max(dot(s.normal, -depth_from_offset.xyz), 0.0);
    float shade = 0.7 * facing + 0.3 * s.occlusion * diffuse_light.g / FACE_ON_AMBIENT;
    lit = mix(lit, s.color.rgb * shade + s.emissive, measured);
#endif

#pragma pixel_end
#if VOLUME
    if (s.color.a < INVISIBLE) discard;
#endif

#pragma vertex_end
#if VOLUME
    v.color = vec4(0);
    v.tint = tint * color;
#else  // Overlays cover the material's colour, but neither its alpha nor the tint.
    v.color = vec4(color.rgb, 1);
    v.tint = vec4(tint.rgb, tint.a * color.a);
#endif

#pragma primitive_declarations
float face_value(isamplerBuffer values, int triangles, int width, int channel) {
    int face = gl_VertexID / VERTICES / triangles;
    return intBitsToFloat(texelFetch(values, face * width + channel).r);
}

#if CORNER_LABELS
out vec3 corner_weights;
#endif

#pragma primitive_end
#if CORNER_LABELS
    corner_weights = mix(mat3(1)[a], mat3(1)[b], t);
#endif
