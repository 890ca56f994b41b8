// The conversions between encodings, for the shells of passes.

vec4 premultiply(vec4 c) { return vec4(c.rgb * c.a, c.a); }

vec4 unpremultiply(vec4 c) { return vec4(c.rgb * mix(1.0 / c.a, 0.0, c.a == 0.0), c.a); }

// Both curves go on past 1, and their straight part goes on below 0.
vec4 srgb_to_linear(vec4 c) {
    vec3 curved = pow(c.rgb * (1.0 / 1.055) + 0.055 / 1.055, vec3(2.4));
    return vec4(mix(curved, c.rgb * (1.0 / 12.92), lessThanEqual(c.rgb, vec3(0.04045))), c.a);
}

vec4 linear_to_srgb(vec4 c) {
    vec3 curved = 1.055 * pow(c.rgb, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(curved, c.rgb * 12.92, lessThanEqual(c.rgb, vec3(0.0031308))), c.a);
}

vec4 display_p3_to_srgb_primaries(vec4 c) {
    return vec4(dot(c.rgb, vec3(1.2249402, -0.2249402, 0.0)),
                dot(c.rgb, vec3(-0.0420570, 1.0420570, 0.0)),
                dot(c.rgb, vec3(-0.0196376, -0.0786360, 1.0982736)), c.a);
}

vec4 srgb_to_display_p3_primaries(vec4 c) {
    return vec4(dot(c.rgb, vec3(0.8224620, 0.1775380, 0.0)),
                dot(c.rgb, vec3(0.0331942, 0.9668058, 0.0)),
                dot(c.rgb, vec3(0.0170826, 0.0723974, 0.9105200)), c.a);
}

// What is grey already stays exactly as it is.
vec4 luminance(vec4 c) {
    return vec4(vec3(c.rg == c.gb ? c.g : dot(c.rgb, vec3(0.2126, 0.7152, 0.0722))), c.a);
}

// For bytes, which stay within 0..1, a quotient of polynomials is as good as a power, and on a CPU
// costs a third. They are off by 2 parts in a million, and by a thousandth of a level.
vec4 srgb_bytes_to_linear(vec4 c) {
    vec3 x = c.rgb;
    vec3 above = (((2.5899500 * x + 2.8567604) * x + 0.60515282) * x + 0.039405462) * x + 8.3550689e-4;
    vec3 below = ((-0.092639355 * x + 1.4135854) * x + 3.7711459) * x + 1.0;
    return vec4(mix(min(above / below, 1.0), x * (1.0 / 12.92), lessThanEqual(x, vec3(0.04045))), c.a);
}

vec4 linear_to_srgb_bytes(vec4 c) {
    vec3 x = sqrt(min(c.rgb, 1.0));
    vec3 above = ((18.026447 * x + 17.895737) * x + 1.1736841) * x + -0.048952315;
    vec3 below = ((0.89002606 * x + 20.652659) * x + 14.504356) * x + 1.0;
    return vec4(mix(c.rgb * 12.92, above / below, greaterThan(c.rgb, vec3(0.0031308))), c.a);
}
