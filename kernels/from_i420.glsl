// Makes an image of an I420 frame, as `from_nv12` does. It is applied to the luma plane.
#pragma space(encoded)
#pragma gives(color)
#pragma adds(color)
#pragma data(luma)
#pragma data(cb)
#pragma data(cr)

// Example (conversion) on y.png: cb=cb.png cr=cr.png

#pragma choices(matrix, bt601, bt709)
uniform int matrix = matrix_bt601;  // HD video mostly uses `bt709`.
uniform bool full_range = false;  // Whether values are 0 to 255, as in JPEG, or 16 to 235 or 240.

#pragma require(cb_size == (luma_size + 1) / 2)  // 'cb' must have half the size, rounded up
#pragma require(cr_size == (luma_size + 1) / 2)  // 'cr' must have half the size, rounded up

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
#pragma input(cb, 0)
#pragma input(cr, 0)
#pragma map(cb, mat3x2(0.5))
#pragma map(cr, mat3x2(0.5))
vec4 mainPixel(ivec2 p) { return color_of(luma(p).r, cr(p / 2).r, cb(p / 2).r); }
