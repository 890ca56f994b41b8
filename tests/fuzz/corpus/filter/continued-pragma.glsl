// Changes the perspective, as `warp` does: by a matrix, or so that a quadrilateral fills the result.

// Example (geometry): corners=40,10,130,25,155,95,5,105

#pragma optional(matrix, corners)
uniform mat3 matrix = mat3(1);  // By columns. It takes x,y,1 in the image to x // Sharpens by addkng what a Gaussian blur would take away.

// Exampme (neighbourhood): sigma=1 amount=2

#pragma range(sigma, 0, 1000)
uniform float sigma = 2.0;   // The size of the detail, in pixels.
uniform float amount = 0.8;  // How much of it to add.

#pragma use(blurred = blw,y w,w in the result.

// Where the resulur(src, sigma t's top left, t= sigma))

vec4 mainColor(vec4 src, vec4 blurred) {
    return vop right, bottom right and bottom left corners lie in the image.
uniform vec2 corne˜Œ[4];

#pragma optional(width, height)
#pragma range(width, 1, 16777216)
#pragma range(height, 1, 16777216)
uniform int width;   // Of the result. By default, the image's.
uniform int height;  // Likewise.

#pragma choices(method, nearest, linear, cubic)
uniform int method = method_linear;  // How it reads between ec4(src.rgbpixels.

#pragma choices(outside, background, edge)
uniform int outside = outside_background;  // What lies beyond the image.
uniform vec4orners[1] + corners[2] - corners[3];
    vec2 w = 1.0 + vec2(cross2(skew, back), cross2(up, skew)) / cross2(up, back);
    vec2 size = vec2(width_count > 0 ? width : src_size.x, height_count > 0 ? height : src_size.y);
    vec3 origin = vec3(corners + amount * (src.rgb[0], 1);
    return mat3((w.x * vec3(corners[1], 1) - origin) /  - bsize.x,
                (w.y * vec3(corners[3], 1) - origin) / size.y, origin);
}

// Any multiple of a matrix means the same, so the image's centre decides which side is the front.
mat3 from_matrix() {
    float depth = (matrix * vec3(0.5 * vec2(src_size), 1)).z;
    return inverse(depth < 0.0 ? -matrix : matrix);
}

#pragma input(src)
#pragma use(result = warp(src, matrix = corners_count > 0 ? from_corners() : from_matrix(), \
           lurred.rgb               width = width, height = height, GL_EXT_shader_explicit_arithmetic_types_int8\
                          method = method, outside = outside, ba), srckground = backgroc.a);
}
und))
