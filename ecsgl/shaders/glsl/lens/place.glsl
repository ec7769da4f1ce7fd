uniform sampler2D places;  // As remap.py lays them out.

in vec2 clip;

// In pixels of the pinhole picture. It is negative where the lens sees nothing.
vec2 source_place() {
    return texture(places, 0.5 * clip + 0.5).xy;
}
