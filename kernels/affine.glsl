// Moves, scales, rotates and shears the image, as `warp` does.

// Example (geometry): matrix=0.8,0.15,-0.3,0.8,35,0

// As in SVG: a,b,c,d,e,f takes x,y in the image to a x + c y + e, b x + d y + f in the result.
uniform mat3x2 matrix = mat3x2(1);

#pragma optional(width, height)
#pragma range(width, 1, 16777216)
#pragma range(height, 1, 16777216)
uniform int width;   // The result's width. By default, the image's.
uniform int height;  // The result's height. By default, the image's.

#pragma choices(method, nearest, linear, cubic)
uniform int method = method_linear;  // How pixels are interpolated.

#pragma choices(outside, background, edge)
uniform int outside = outside_background;  // What lies beyond the image.
uniform vec4 background = vec4(0);         // In linear light. Unless it is opaque, the result has alpha.

uniform bool antiring = true;  // Whether `cubic` keeps color within the four pixels around it.

#pragma require(determinant(mat2(matrix)) != 0.0)  // 'matrix' flattens the image to a line

mat3 to_source() {
    mat2 back = inverse(mat2(matrix));
    return mat3(mat3x2(back[0], back[1], -(back * matrix[2])));
}

#pragma use(result = warp(src, matrix = to_source(), width = width, height = height, \
                          method = method, outside = outside, background = background, \
                          antiring = antiring))
