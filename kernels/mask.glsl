// Multiplies alpha by a mask's stored values, so that its black parts become transparent.
#pragma data(mask)
#pragma space(any)
#pragma adds(alpha)
#pragma bands(separate)

// Example (combining): mask=disc.png

#pragma choices(channel, luma, alpha)
uniform int channel = channel_luma;  // Which of the mask's channels is used.
uniform bool inverted = false;  // Whether the mask's white parts become transparent instead.

vec4 mainColor(vec4 src, vec4 mask) {
    float luma = mask.g + 0.2126 * (mask.r - mask.g) + 0.0722 * (mask.b - mask.g);
    float kept = channel == channel_alpha ? mask.a : luma;
    return vec4(src.rgb, src.a * (inverted ? 1.0 - kept : kept));
}
