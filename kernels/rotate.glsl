// Rotates the image about its center. Multiples of 90 degrees only move the pixels.
#pragma space(any)

// Example (geometry): angle=20

#pragma range(angle, -3600, 3600)
uniform float angle = 90.0;  // Clockwise, in degrees.
uniform bool expand = true;  // Whether the result takes the size that holds all of the image.

#pragma choices(method, nearest, linear, cubic)
uniform int method = method_linear;  // How pixels are interpolated.

#pragma choices(outside, background, edge)
uniform int outside = outside_background;  // What lies beyond the image.
uniform vec4 background = vec4(0);         // In linear light. Unless it is opaque, the result has alpha.

uniform bool antiring = true;  // Whether `cubic` keeps color within the four pixels around it.

#define IS_RIGHT_ANGLE (mod(angle, 90.0) == 0.0)

mat2 turn_back() {
    vec2 along = vec2(cos(radians(mod(angle, 360.0))), sin(radians(mod(angle, 360.0))));
    along = IS_RIGHT_ANGLE ? round(along) : along;
    return mat2(along.x, -along.y, along.y, along.x);
}

ivec2 bounds() {
    mat2 turn = turn_back();
    return ivec2(ceil(mat2(abs(turn[0]), abs(turn[1])) * vec2(src_size) - 0.01));
}

uniform ivec2 turned_size;
uniform mat3x2 to_source;
#pragma derive(turned_size = expand ? bounds() : src_size)
#pragma derive(to_source = mat3x2(turn_back()[0], turn_back()[1], \
                                  0.5 * (vec2(src_size) - turn_back() * vec2(turned_size))))

#define IS_EXACT (IS_RIGHT_ANGLE && turned_size == bounds())

#define KEEPS_AXES (to_source[0].y == 0.0)

// The zeros in these maps say that a half turn reads whole rows, and a quarter turn whole columns.
#pragma stage(mirrored)
#pragma when(IS_EXACT && KEEPS_AXES)
#pragma input(src, 0)
#pragma map(src, mat3x2(to_source[0].x, 0, 0, to_source[1].y, to_source[2]))
vec4 mainPixel(ivec2 p) {
    ivec2 stride = ivec2(to_source[0].x, to_source[1].y);
    return src(ivec2(to_source[2]) + stride * p + min(stride, 0));
}

#pragma stage(moved)
#pragma when(IS_EXACT && !KEEPS_AXES)
#pragma input(mirrored, 0)
#pragma map(mirrored, mat3x2(0, to_source[0].y, to_source[1].x, 0, to_source[2]))
#pragma size(turned_size.x, turned_size.y)
vec4 mainPixel(ivec2 p) {
    ivec2 across = ivec2(to_source[0]), down = ivec2(to_source[1]);
    return mirrored(ivec2(to_source[2]) + across * p.x + down * p.y + min(across + down, 0));
}

#pragma stage(result)
#pragma use(warped = warp(moved, matrix = mat3(to_source), width = turned_size.x, \
                          height = turned_size.y, method = method, outside = outside, \
                          background = background, antiring = antiring), !IS_EXACT)
