// Changes the perspective, as `warp` does: by a matrix, or so that a quadrilateral fills the result.

// Example (geometry): corners=40,10,130,25,155,95,5,105

#pragma optional(matrix, corners)
uniform mat3 matrix = mat3(1);  // By columns. It takes x,y,1 in the image to x w,y w,w in the result.

// Where the result's top left, top right, bottom right and bottom left corners lie in the image.
uniform vec2 corners[4];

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

float cross2(vec2 a, vec2 b) { return a.x * b.y - a.y * b.x; }

bool is_convex() {
    vec4 turns;
    for (int i = 0; i < 4; ++i) {
        vec2 corner = corners[(i + 1) % 4];
        turns[i] = cross2(corner - corners[i], corners[(i + 2) % 4] - corner);
    }
    return all(greaterThan(turns * sign(turns.x), vec4(0)));
}

#pragma require(matrix_count == 0 || corners_count == 0)  // give 'matrix' or 'corners', not both
#pragma require(determinant(matrix) != 0.0)               // 'matrix' flattens the image to a line
// 'corners' must be four points, in their order around a convex shape
#pragma require(corners_count == 0 || (corners_count == 4 && is_convex()))

mat3 from_corners() {
    vec2 up = corners[1] - corners[2], back = corners[3] - corners[2];
    vec2 skew = corners[0] - corners[1] + corners[2] - corners[3];
    vec2 w = 1.0 + vec2(cross2(skew, back), cross2(up, skew)) / cross2(up, back);
    vec2 size = vec2(width_count > 0 ? width : src_size.x, height_count > 0 ? height : src_size.y);
    vec3 origin = vec3(corners[0], 1);
    return mat3((w.x * vec3(corners[1], 1) - origin) / size.x,
                (w.y * vec3(corners[3], 1) - origin) / size.y, origin);
}

// Any multiple of a matrix means the same, so the image's center decides which side is the front.
mat3 from_matrix() {
    float depth = (matrix * vec3(0.5 * vec2(src_size), 1)).z;
    return inverse(depth < 0.0 ? -matrix : matrix);
}

#pragma input(src)
#pragma use(result = warp(src, matrix = corners_count > 0 ? from_corners() : from_matrix(), \
                          width = width, height = height, \
                          method = method, outside = outside, background = background, \
                          antiring = antiring))
