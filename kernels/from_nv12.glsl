// Makes an image of an NV12 frame. It is applied to the luma plane, and `chroma` has Cb and Cr as
// grey and alpha. Each chroma sample covers 2x2 pixels. R'G'B' is treated as sRGB.
#pragma space(encoded)
#pragma gives(color)
#pragma adds(color)
#pragma data(luma)
#pragma data(chroma)

// Example (conversion) on y.png: chroma=cbcr.png

#pragma choices(matrix, bt601, bt709)
uniform int matrix = matrix_bt601;  // HD video mostly uses `bt709`.
uniform bool full_range = false;  // Whether values are 0 to 255, as in JPEG, or 16 to 235 or 240.

#pragma require(chroma_size == (luma_size + 1) / 2)  // 'chroma' must have half the size, rounded up

// The weights of red and blue in luma.
#define SHARES (matrix == matrix_bt601 ? vec2(0.299, 0.114) : vec2(0.2126, 0.0722))

// What Cr adds to red and Cb to blue, and then what each takes from green.
vec4 chroma_weights() {
    vec2 own = (full_range ? 2.0 : 255.0 / 112.0) * (1.0 - SHARES);
    return vec4(own, -own * SHARES / (1.0 - SHARES.x - SHARES.y));
}

uniform vec4 weights;
uniform vec2 luma_range;  // Its black, and the inverse of its length.
#pragma derive(weights = chroma_weights())
#pragma derive(luma_range = full_range ? vec2(0, 1) : vec2(16.0 / 255.0, 255.0 / 219.0))

vec4 color_of(float y, float cr, float cb) {
    float luma = (y - luma_range.x) * luma_range.y;
    vec2 excess = vec2(cr, cb) - 128.0 / 255.0;
    vec2 red_blue = luma + weights.xy * excess;
    return vec4(red_blue.x, luma + weights.z * excess.x + weights.w * excess.y, red_blue.y, 1);
}

#pragma input(luma, 0)
#pragma input(chroma, 0)
#pragma map(chroma, mat3x2(0.5))
vec4 mainPixel(ivec2 p) {
    vec4 cb_cr = chroma(p / 2);
    return color_of(luma(p).r, cb_cr.a, cb_cr.r);
}
