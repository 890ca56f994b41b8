// Raises sRGB-encoded values to the power of 1 / gamma. Negative values keep their sign.
#pragma space(encoded)
#pragma bands(separate)

// Example (tone): gamma=1.8

#pragma range(gamma, 0.01, 100)
uniform float gamma = 1.0;  // Above 1, the image gets lighter.

vec4 mainColor(vec4 src) {
    return vec4(sign(src.rgb) * pow(abs(src.rgb), vec3(1.0 / gamma)), src.a);
}
