// The colour and coverage of a sprite, glyph, shape or tile map, which multiply the entity's own.
#pragma pixel_declarations
#if ATLAS
uniform sampler2DArray atlas;
#elif SPRITES || TILES
uniform sampler2D image;
uniform bool crisp;
#endif

#include <footprint>

#if SPRITES || TEXTS || GLYPHS || TILES
// A premultiplied sample at a spot in the image's pixels, kept within `limits`.
vec4 fetch(vec2 spot, vec4 limits, float lod) {
  #if ATLAS
    bool crisp = v.c.y > 0.0;
  #endif
    if (!bool(SMOOTH) && crisp) spot = floor(spot + 1e-3) + 0.5;
  #if QUADS && !SMOOTH
    spot += floor(limits.xy);
  #endif
    spot = clamp(spot, limits.xy, limits.zw);
  #if ATLAS
    return textureLod(atlas, vec3(spot * v.texel, v.c.x), 0.0);
  #else
    return textureLod(image, spot / vec2(textureSize(image, 0)), lod);
  #endif
}

  #if TILES
uniform isampler2D cells, frames;
uniform vec2 tile_size;

vec4 sample_at(vec2 spot, float lod) {
    vec2 whole = floor(spot / tile_size + 1e-5), within = spot / tile_size - whole;
    int cell = texelFetch(cells, clamp(ivec2(whole + v.c), ivec2(0), textureSize(cells, 0) - 1), 0).r;
    ivec2 sheet = textureSize(image, 0) / ivec2(tile_size);
    int index = cell >> 3;
    if (index < 0 || index >= sheet.x * sheet.y) return vec4(0);
    #if ANIMATED
    index = texelFetch(frames, ivec2(index % sheet.x, index / sheet.x), 0).r;
    #endif
    within = mix(within, 1.0 - within, bvec2(cell & 1, cell & 2));
    vec2 corner = vec2(index % sheet.x, index / sheet.x) * tile_size;
    vec2 inside = ((cell & 4) != 0 ? within.yx : within) * tile_size;
    return fetch(corner + inside, vec4(corner + 0.5, corner + tile_size - 0.5), 0.0);
}
  #else
vec4 sample_at(vec2 spot, float lod) {
    return fetch(spot, v.a, lod);
}
  #endif

vec4 filtered() {
  #if HAS_SLOPES
    vec2 dx = v.slopes.xy, dy = v.slopes.zw;
    vec3 grid = v.grid;
  #else
    vec2 dx = dFdx(v.spot), dy = dFdy(v.spot);
    vec3 grid = footprint(dx, dy);
  #endif
    vec2 spot = v.spot;
  #if SLICED  // The middle is stretched between the centres of its own texels, so no border smears.
    vec2 way = clamp(v.middle, 0.0, 1.0), into = way * abs(v.stretch.zw);
    vec2 inward = clamp(into, vec2(0.5), max(abs(v.stretch.zw) - 0.5, 0.5)) - into;
    spot += way * v.stretch.xy + vec2(equal(way, v.middle)) * sign(v.stretch.zw) * inward;
  #endif
    float taps = grid.x, pitch = grid.y, lod = grid.z, i = 0.0;
    vec4 sum = vec4(0);
    do {  // One loop and no branch: a software rasteriser would run both sides of one.
        float row = floor((i + 0.5) * pitch);
        vec2 at = (vec2(i - row * taps, row) + 0.5) * pitch - 0.5;
        sum += sample_at(spot + dx * at.x + dy * at.y, lod);
    } while (++i < taps * taps);
    return sum * pitch * pitch;
}

// Blended in linear light, dark text would be thin and light text bold. So what the one leaves bare
// is raised to 1.6, and what the other covers to 1.3. A fit in roots is within a sixth of a level,
// and a software rasteriser would work out `pow` for the sprites in the same draw too.
float ink(float cover, float light) {
    cover = min(cover, 1.0);  // Rounding may pass 1.
    vec2 x = vec2(1.0 - cover, cover), root = sqrt(x), fourth = sqrt(root);
    x *= vec2(root.x, fourth.y) * (vec2(0.432, 0.679) + vec2(0.744, 0.449) * fourth + vec2(-0.176, -0.128) * root);
    return bool(IDS) ? cover : mix(1.0 - x.x, x.y, light);
}
#endif

#if SHAPE || BOXES
// How much of a pixel lies between two distances from an edge, along a unit direction.
float between(float inner, float outer, vec2 direction, mat2 per_pixel) {
    vec2 slope = direction * per_pixel;
    vec2 covers = clamp(0.5 - vec2(outer, inner) * inversesqrt(dot(slope, slope)), 0.0, 1.0);
    return covers.x - covers.y;
}

// `v.a` is its half size, the radius of its corners, and its stroke.
float box_cover(mat2 per_pixel) {
    vec2 out_by = abs(v.spot) - v.a.xy + v.a.z, beyond = max(out_by, 0.0);
    float gap = length(beyond), edge = gap + min(max(out_by.x, out_by.y), 0.0) - v.a.z;
    float across = float(out_by.x > out_by.y);
    beyond.y *= v.spot.x * v.spot.y < 0.0 ? -1.0 : 1.0;
    vec2 direction = gap > 0.0 ? beyond * (1.0 / gap) : vec2(across, 1.0 - across);
    return between(edge + (v.a.w > 0.0 ? v.a.w : 2.0 * min(v.a.x, v.a.y)), edge, direction, per_pixel);
}
#endif

#if SHAPE
vec2 from_segment(vec2 start, vec2 stop) {
    vec2 along = stop - start, apart = v.spot - start;
    return apart - along * clamp(dot(apart, along) / max(dot(along, along), 1e-30), 0.0, 1.0);
}

vec4 color_2d() {
    mat2 per_pixel = mat2(dFdx(v.spot), dFdy(v.spot));
    float cover = v.cover;
    if (v.c.x == 1.0) {
        cover = box_cover(per_pixel);
    } else if (v.c.x == 2.0) {  // A segment of a line, between its neighbours.
        vec2 own = from_segment(v.a.xy, v.a.zw);
        float gap = length(own), slack = 1e-3 * v.c.y;
        bool first = v.b.xy == v.a.xy || gap < length(from_segment(v.b.xy, v.a.xy)) - slack;
        bool second = v.b.zw == v.a.zw || gap <= length(from_segment(v.a.zw, v.b.zw)) + slack;
        cover = first && second ? between(gap + v.c.y, gap - v.c.y, gap > 0.0 ? own / gap : vec2(1, 0), per_pixel) : 0.0;
    }
    return vec4(1, 1, 1, soft(clamp(cover, 0.0, 1.0), lightness(v.color.rgb)));
}
#elif GLYPHS
vec4 color_2d() {
    float light = lightness(v.color.rgb);
    return vec4(1, 1, 1, soft(ink(filtered().a, light), light));
}
#else
// `v.figure` is 1 for a box or 2 for a glyph, the lightness of its colour, and a glyph's place.
vec4 premultiplied_2d() {
    vec4 sum = vec4(0);
  #if BOXES
    if (!bool(SPRITES + TEXTS) || v.figure.x == 1.0)
        return vec4(soft(clamp(box_cover(mat2(v.slopes)), 0.0, 1.0), v.figure.y));
  #endif
  #if SPRITES || TEXTS || TILES
    sum = filtered();
  #endif
  #if TEXTS
    if (!bool(SPRITES) || v.figure.x == 2.0) sum = vec4(soft(ink(sum.a, v.figure.y), v.figure.y));
  #endif
    return sum;
}

vec4 color_2d() {
    return straight(premultiplied_2d());
}
#endif

#if TEXTS && IDS  // A text's faces are its glyphs.
#define first_face (v.figure.x == 2.0 ? int(v.figure.z) - gl_PrimitiveID : 0)
#endif

#pragma pixel_start
    mixing = v.mixing;  // Many pixels to a vertex, and a software rasteriser is slow at uniforms.

#pragma base_color
    vec4 own = color_2d();
    color *= bool(IDS) && own.a < 0.5 ? vec4(0) : own;  // It is picked where it is opaque.

#pragma pixel_end
#if (SHAPE || GLYPHS || IDS) && !DIRECT
    alpha_counts = true;
#endif
