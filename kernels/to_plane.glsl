// Gives one plane of an NV12 or I420 frame, as plain data. Chroma is the mean of 2x2 pixels, and
// `cbcr` has Cb as grey and Cr as alpha. The image's own alpha is dropped. Store it with one channel,
// or two for `cbcr`.
#pragma space(encoded)
#pragma gives(data)

// Example (conversion): plane=cr

#pragma choices(plane, y, cbcr, cb, cr)
uniform int plane = plane_y;  // NV12 has `y` and `cbcr`, and I420 has `y`, `cb` and `cr`.
#pragma adds(alpha = plane == plane_cbcr)

#pragma choices(matrix, bt601, bt709)
uniform int matrix = matrix_bt601;  // HD video mostly uses `bt709`.
uniform bool full_range = false;  // Whether values are 0 to 255, as in JPEG, or 16 to 235 or 240.

// The weights of red and blue in luma.
#define SHARES (matrix == matrix_bt601 ? vec2(0.299, 0.114) : vec2(0.2126, 0.0722))

float luma_of(vec3 color) { return color.g + dot(color.rb - color.g, SHARES); }

#pragma stage(luma)
#pragma when(plane == plane_y)
vec4 mainColor(vec4 src) {
    float y = luma_of(src.rgb);
    return vec4(vec3(full_range ? y : (16.0 + 219.0 * y) * (1.0 / 255.0)), 1);
}

#pragma stage(chroma)
#pragma when(plane != plane_y)
#pragma input(luma, 1)
#pragma map(luma, mat3x2(2))
#pragma size((luma_size.x + 1) / 2, (luma_size.y + 1) / 2)
vec4 mainPixel(ivec2 p) {
    ivec2 q = 2 * p;
    vec3 mean = 0.25 * (luma(q) + luma(q + ivec2(1, 0)) + luma(q + ivec2(0, 1)) + luma(q + 1)).rgb;
    vec2 scale = (full_range ? 0.5 : 112.0 / 255.0) / (1.0 - SHARES);
    vec2 cr_cb = (mean.rb - luma_of(mean)) * scale + 128.0 / 255.0;
    return vec4(vec3(plane == plane_cr ? cr_cb.x : cr_cb.y), plane == plane_cbcr ? cr_cb.x : 1.0);
}
