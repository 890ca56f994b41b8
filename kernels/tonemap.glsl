// Fits HDR into the range and the gamut of sRGB. Light up to a knee stays as it is, and the rest is
// compressed smoothly, with its hue kept. The result is sRGB.
#pragma gives(srgb)

// Example (tone): peak=1.5 knee=0.2

#pragma range(peak, 1, 1e6)
#pragma range(knee, 0, 0.99)
uniform float peak = 49.26;  // The light that becomes white. 1 is 203 cd/m2; the default is PQ's limit.
uniform float knee = 0.5;    // The light at which compression begins.

// A Moebius curve, which leaves the knee with a slope of 1 and reaches 1 at the peak.
float compressed(float light) {
    float excess = (min(light, peak) - knee) / (1.0 - knee);
    return knee + (1.0 - knee) * excess / (1.0 + excess * (peak - 1.0) / (peak - knee));
}

// Moves a color toward the grey of its luminance, until no channel is negative.
vec3 in_gamut(vec3 color) {
    float luminance = max(dot(color, vec3(0.2126, 0.7152, 0.0722)), 0.0);
    float least = min(min(color.r, color.g), color.b);
    return least < 0.0 ? mix(vec3(luminance), color, luminance / (luminance - least)) : color;
}

vec4 mainColor(vec4 src) {
    vec3 color = in_gamut(min(src.rgb, 1e30));
    float most = max(max(color.r, color.g), color.b);
    return vec4(most > knee ? color * (compressed(most) / most) : color, src.a);
}
