// A sprite or a tile map with no more than a tint. Both are premultiplied, and can stay so.
#include <pixel>
#include <planar_pixel>

void main() {
    out_color = v.color * filtered();
}
