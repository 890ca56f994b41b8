// Cuts a rectangle out of the image.
#pragma space(any)

// Example (geometry): x=40 y=20 width=90 height=70

#pragma range(x, 0, 16777215)
#pragma range(y, 0, 16777215)
uniform int x = 0;  // The rectangle's left edge.
uniform int y = 0;  // The rectangle's top edge.

#pragma optional(width, height)
#pragma range(width, 1, 16777216)
#pragma range(height, 1, 16777216)
uniform int width;   // By default the rectangle ends at the right edge.
uniform int height;  // By default the rectangle ends at the bottom edge.

#pragma require(x < src_size.x)            // 'x' is outside the image
#pragma require(y < src_size.y)            // 'y' is outside the image
#pragma require(x + width <= src_size.x)   // 'width' reaches past the image's right edge
#pragma require(y + height <= src_size.y)  // 'height' reaches past the image's bottom edge

#pragma input(src, 0)
#pragma map(src, mat3x2(1, 0, 0, 1, x, y))
#pragma size(width_count > 0 ? width : src_size.x - x, height_count > 0 ? height : src_size.y - y)
vec4 mainPixel(ivec2 p) { return src(p + ivec2(x, y)); }
