// Stretches a range of sRGB-encoded values to another, and clips what lies outside it.
#pragma space(encoded)
#pragma bands(separate)

// Example (tone): black=0.2 white=0.8 gamma=1.3

uniform float black = 0.0;  // The value that becomes `output_black`.
uniform float white = 1.0;  // The value that becomes `output_white`.

#pragma range(gamma, 0.01, 100)
uniform float gamma = 1.0;  // Above 1, the midtones get lighter.

uniform float output_black = 0.0;  // The result at `black` and below.
uniform float output_white = 1.0;  // The result at `white` and above.

#pragma adds(fractions = max(abs(output_black), abs(output_white)) <= 1.0)

#pragma require(black < white)  // 'black' must be less than 'white'

vec4 mainColor(vec4 src) {
    vec3 share = clamp((src.rgb - black) * (1.0 / (white - black)), 0.0, 1.0);
    // A steep curve would lift a rounding error at the black point by many levels.
    share *= step(black + 1e-6 * abs(black), src.rgb);
    return vec4(output_black + (output_white - output_black) * pow(share, vec3(1.0 / gamma)), src.a);
}
