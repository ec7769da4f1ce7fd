// Placing a vertex of a 2D entity. `x` and `y` are the first two rows of its matrix.
#pragma vertex_declarations
uniform usamplerBuffer quad_table;  // As quads.py lays it out.

#if SHAPE || GLYPHS
in vec4 in_user_a_, in_user_b_, in_user_c_;
#endif
#if QUADS
uniform usamplerBuffer sprite_images, glyph_table;
vec4 glyph;
#endif
bool is_glyph = bool(GLYPHS);
#if ATLAS
uniform usamplerBuffer atlas_places;
#endif
#if TILES
uniform isampler2D cells;
uniform vec2 tile_size;
#elif CELLS
uniform usamplerBuffer cell_table;  // As tile_maps/cells.py lays it out.
uniform vec2 map_corner;
#define cell_row(row) table_row(cell_table, 3 * (in_entry & 0x3fffffff) + row)
#endif

// Where the entity's own space lies in the view, in pixels from its bottom left.
mat2 pixel_basis;
vec2 pixel_origin;

// `origin` is the entity's offset from the eye.
void find_place(vec4 x, vec4 y, vec3 origin) {
    vec2 placement = vec2(0);  // A HUD's anchor, or the offset of a label or a parallax.
    vec4 rect = hud_rect;
#if HUD || LABEL || PARALLAX
    vec4 row = table_row(quad_table, 3 * in_slot + 2);
    placement = row.yz;
    if (bool(HUD) && row.w > 0.0) rect = window_rect;
#endif
    if (bool(PARALLAX)) origin.xy += placement * (eye_datum + eye).xy;
#if LABEL
    vec4 clip = clip_from_offset * vec4(origin, 1);
    bool ahead = dot(depth_from_offset, vec4(origin, 1)) > 0.0;
    pixel_basis = mat2(ahead ? pixel_ratio : 0.0);
    pixel_origin = ahead ? (0.5 * clip.xy / clip.w + 0.5) * view_size + placement * pixel_ratio : vec2(0);
#else
    vec2 half_size = view_size / 2.0;
    mat2 pixels = mat2(half_size.x, 0, 0, half_size.y) * mat2(clip_from_offset);
    vec2 start = bool(HUD) ? rect.xy + floor(placement * rect.zw) : half_size * (clip_from_offset[3].xy + 1.0);
    pixel_basis = pixels * transpose(mat2(x.xy, y.xy));
    pixel_origin = start + pixels * origin.xy;
#endif
    if (snap > 0.0 || is_glyph || bool(LABEL)) pixel_origin = floor(pixel_origin + 0.501);
}

// An image's corner may be half a pixel from its entity, as an odd size puts it. At one texel a
// pixel that would blur it, so it goes to the nearest whole pixel.
void align_image(vec2 corner, vec2 size, vec2 texels) {
    vec4 excess = vec4(abs(pixel_basis[0]) * size.x, abs(pixel_basis[1]) * size.y) - vec4(texels.x, 0, 0, texels.y);
    vec2 part = fract(pixel_basis * corner + 1e-3) - 1e-3, at = fract(pixel_origin) + part;
    if (dot(excess, excess) < 1e-6 || snap > 0.0) pixel_origin += step(1e-3, part) * (ceil(at - 0.501) - at);
}

#include <footprint>

// `density` is in texels a unit. Every pixel of a rigid image would work out the same.
void find_slopes(vec2 density) {
#if HAS_SLOPES
    mat2 local = inverse(pixel_basis);
    v.slopes = vec4(local[0], local[1]) * density.xyxy;
    v.grid = footprint(v.slopes.xy, v.slopes.zw);
#endif
}

vec2 pixels_per_unit() {
    return max(vec2(length(pixel_basis[0]), length(pixel_basis[1])), 1e-20);
}

#if SLICED
uniform usamplerBuffer border_table;

// Nine-slice: the image is laid out at its borders' density, and the middle makes up the rest.
// `v.middle` runs from 0 to 1 across that. `v.stretch` has the texels to make up, and the middle's.
vec4 slice(vec4 shown, vec2 size, vec2 corner) {
    vec4 border = is_glyph ? vec4(0) : table_row(border_table, in_slot);
    vec2 whole = shown.zw - shown.xy, ends = border.xy + border.zw;
    border *= min(abs(whole) / max(ends, 1e-9), 1.0).xyxy;
    ends = border.xy + border.zw;
    vec2 laid = mix(abs(whole), max(size, ends), greaterThan(ends, vec2(0)));
    v.middle = (corner * laid - border.xy) / max(laid - ends, 1e-3);
    v.stretch = vec4(abs(whole) - laid, (abs(whole) - ends) * sign(ends)) * sign(whole).xyxy;
    return vec4(shown.xy, shown.zw - v.stretch.xy);
}
#endif

// From a vertex of the mesh to one of the sprite, glyph, shape or tile map, in the entity's own space.
void shape_quad(inout vec3 position, inout vec2 uv) {
#if SHAPE
    position.xy += in_user_c_.xy / pixels_per_unit();
    v.a = in_user_a_;
    v.b = in_user_b_;
    v.c = in_user_c_.zw;
    v.spot = position.xy;
    v.cover = in_user_c_.w;
#elif GLYPHS
    vec4 place = table_row(atlas_places, int(in_user_b_.x));
    v.texel = place.w;
    v.spot = place.xy + in_user_a_.xy;
    v.a = place.xyxy + vec4(0.5, 0.5, in_user_a_.zw - 0.5);
    v.c = vec2(place.z, 0);
#elif CELLS
    vec4 box = cell_row(0), region = cell_row(1), turn = cell_row(2);
    mat2 axes = mat2(turn.xy, turn.z * vec2(-turn.y, turn.x)), unturned = pixel_basis;
    align_image(map_corner, vec2(1), vec2(1));
    pixel_basis *= axes;
    find_slopes(region.zw / box.zw * vec2(1, -1));
    pixel_basis = unturned;  // Neighbours then work out the same corners, and leave no gap.
    uv = vec2(position.x, 1.0 - position.y);
    v.a = region.xyxy + vec4(0.5, 0.5, region.zw - 0.5);
    v.c = vec2(0);
    v.spot = region.zw * uv + (bool(SMOOTH) ? region.xy : vec2(0));
    position.xy = box.xy + axes * ((position.xy - 0.5) * box.zw);
#elif QUADS
    vec4 edges, shown, place = vec4(0);
    vec2 image = vec2(0);  // Its cell, and whether it is crisp.
    bool is_box = false;
    if (bool(TEXTS) && is_glyph) {
        edges = table_row(glyph_table, 2 * ~in_entry);
        shown = vec4(0, int(glyph.y) & 4095, int(glyph.y) >> 12, 0);
        image.x = glyph.x;
    } else {
        edges = table_row(quad_table, 3 * in_slot);
        shown = table_row(quad_table, 3 * in_slot + 1);
  #if ATLAS || BOXES
        int link = int(table_row(quad_table, 3 * in_slot + 2).x);
        is_box = bool(BOXES) && link == 0;
        if (bool(SPRITES)) image = table_row(sprite_images, link).xy;
  #endif
    }
  #if ATLAS
    place = table_row(atlas_places, int(image.x));
    v.texel = place.w;
  #endif
  #if MIXED
    v.figure = vec3(is_box ? 1 : is_glyph ? 2 : 0, 0, is_glyph ? glyph.w : 0.0);
  #endif
    v.c = vec2(place.z, image.y);
    uv = vec2(position.x, 1.0 - position.y);
    if (is_box) {
        position.xy = (2.0 * position.xy - 1.0) * (edges.zw + 1.0 / pixels_per_unit());
        find_slopes(vec2(1));
        v.a = shown;
        v.spot = position.xy;
        return;
    }
    vec2 size = edges.zw - edges.xy;
    v.a = place.xyxy + vec4(min(shown.xy, shown.zw) + 0.5, max(shown.xy, shown.zw) - 0.5);
  #if SLICED
    shown = slice(shown, size, position.xy);
  #endif
    if (!is_glyph) align_image(edges.xy, size, abs(shown.zw - shown.xy));
    find_slopes((shown.zw - shown.xy) / size);
    // A crisp texel is chosen before its place is added, whose rounding could tip the choice.
    v.spot = mix(shown.xy, shown.zw, position.xy) + (place.xy - (bool(SMOOTH) ? vec2(0) : floor(v.a.xy)));
    position.xy = edges.xy + size * position.xy;
#elif TILES
    // Only the part of the map that the view can see, which keeps its positions precise.
    vec2 half_size = vec2(textureSize(cells, 0)) * tile_size / 2.0;
    mat2 local = inverse(pixel_basis);
    vec2 middle = local * (view_size / 2.0 - pixel_origin);
    vec2 reach = (abs(local[0]) * view_size.x + abs(local[1]) * view_size.y) / 2.0 + 1.0;
    align_image(-half_size, tile_size, tile_size);
    find_slopes(vec2(1, -1));
    position.xy = clamp(middle + reach * (2.0 * position.xy - 1.0), -half_size, half_size);
    vec2 first = floor((middle * vec2(1, -1) + half_size) / tile_size);
    v.c = first;
    v.spot = position.xy * vec2(1, -1) + (half_size - first * tile_size);
    uv = 0.5 + position.xy * vec2(0.5, -0.5) / half_size;
#endif
}

vec4 clip_position(vec2 position) {
    return vec4(2.0 * (pixel_origin + pixel_basis * position) / view_size - 1.0, 0.5, 1);
}

#pragma vertex_entry
#if CELLS
    in_slot = int(cell_row(2).w);
#endif
#if TEXTS
    is_glyph = in_entry < 0;
    if (is_glyph) glyph = table_row(glyph_table, 2 * ~in_entry + 1);
    if (is_glyph) in_slot = int(glyph.z);
#endif

#pragma vertex_input
    find_place(x, y, from_eye);
    shape_quad(position, uv);

#pragma vertex_end
    gl_Position = clip_position(position.xy);
#if MIXED
    v.figure.y = lightness(v.color.rgb);
#endif
#if DIRECT
    v.color = vec4(tint.rgb * color.rgb, blending.y) * tint.a * color.a;
#elif QUADS || GLYPHS || SHAPE || TILES
    v.mixing = vec3(blending, brightest);
#endif
