// The operations of color conversions (transform.hpp), for the shells of passes.

vec4 clear_hidden(vec4 c) { return mix(c, vec4(0), bvec4(c.a == 0.0)); }

vec4 premultiply(vec4 c) { return vec4(c.rgb * c.a, c.a); }

vec4 unpremultiply(vec4 c) { return vec4(c.rgb * mix(1.0 / c.a, 0.0, c.a == 0.0), c.a); }

vec4 make_opaque(vec4 c) { return vec4(c.rgb, 1); }

vec4 last_as_grey(vec4 c) { return vec4(c.aaa, 1); }

vec4 scale(vec4 c, vec4 factors) { return c * factors; }

// Both curves go on past 1, and their straight part goes on below 0.
vec4 srgb_to_linear(vec4 c) {
    vec3 curved = pow(c.rgb * (1.0 / 1.055) + 0.055 / 1.055, vec3(2.4));
    return vec4(mix(curved, c.rgb * (1.0 / 12.92), lessThanEqual(c.rgb, vec3(0.04045))), c.a);
}

vec4 linear_to_srgb(vec4 c) {
    vec3 curved = 1.055 * pow(c.rgb, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(curved, c.rgb * 12.92, lessThanEqual(c.rgb, vec3(0.0031308))), c.a);
}

// Each row ends with its offset.
vec4 affine(vec4 c, vec4 red, vec4 green, vec4 blue) {
    vec4 point = vec4(c.rgb, 1);
    return vec4(dot(point.wxyz, red.wxyz), dot(point.wxyz, green.wxyz), dot(point.wxyz, blue.wxyz), c.a);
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

// The terms are those of `PowerCurve`.
vec4 power_curve(vec4 color, vec4 g, vec4 a, vec4 b, vec4 c, vec4 d, vec4 e, vec4 f) {
    vec3 x = abs(color.rgb);
    vec3 curved = pow(max(a.rgb * x + b.rgb, 0.0), g.rgb) + e.rgb;
    vec3 y = mix(curved, c.rgb * x + f.rgb, lessThan(x, d.rgb));
    return vec4(mix(y, -y, lessThan(color.rgb, vec3(0))), color.a);
}

// PQ and HLG, from BT.2100. Light of 1 is the reference white of BT.2408.
const float reference_white = 203.0;
const float pq_m1 = 2610.0 / 16384.0, pq_m2 = 2523.0 / 32.0;
const float pq_c1 = 107.0 / 128.0, pq_c2 = 2413.0 / 128.0, pq_c3 = 2392.0 / 128.0;

vec4 pq_to_linear(vec4 c) {
    vec3 root = pow(clamp(c.rgb, 0.0, 1.0), vec3(1.0 / pq_m2));
    vec3 share = pow(max(root - pq_c1, 0.0) / (pq_c2 - pq_c3 * root), vec3(1.0 / pq_m1));
    return vec4(share * (10000.0 / reference_white), c.a);
}

vec4 linear_to_pq(vec4 c) {
    vec3 root = pow(clamp(c.rgb * (reference_white / 10000.0), 0.0, 1.0), vec3(pq_m1));
    return vec4(pow((pq_c1 + pq_c2 * root) / (1.0 + pq_c3 * root), vec3(pq_m2)), c.a);
}

const float hlg_a = 0.17883277, hlg_b = 0.28466892, hlg_c = 0.55991073;
const float hlg_peak = 1000.0 / reference_white, hlg_gamma = 1.2;

float hlg_luminance(vec3 light) { return max(dot(light, vec3(0.2627, 0.6780, 0.0593)), 1e-20); }

vec4 hlg_to_linear(vec4 c) {
    vec3 x = max(c.rgb, 0.0);
    vec3 high = (exp((x - hlg_c) * (1.0 / hlg_a)) + hlg_b) * (1.0 / 12.0);
    vec3 scene = mix(x * x * (1.0 / 3.0), high, greaterThan(x, vec3(0.5)));
    return vec4(scene * (hlg_peak * pow(hlg_luminance(scene), hlg_gamma - 1.0)), c.a);
}

vec4 linear_to_hlg(vec4 c) {
    vec3 shown = max(c.rgb, 0.0) * (1.0 / hlg_peak);
    vec3 scene = shown * pow(hlg_luminance(shown), 1.0 / hlg_gamma - 1.0);
    vec3 high = hlg_a * log(12.0 * scene - hlg_b) + hlg_c;
    return vec4(mix(sqrt(3.0 * scene), high, greaterThan(scene, vec3(1.0 / 12.0))), c.a);
}

// XYZ is relative to its white here, and Lab is scaled to 0..1 as `ColorModel::lab` says.
const float lab_knee = 6.0 / 29.0, lab_foot = 4.0 / 29.0, lab_toe = 3.0 * lab_knee * lab_knee;

vec4 xyz_to_lab(vec4 c) {
    vec3 f = mix(c.xyz * (1.0 / lab_toe) + lab_foot, pow(c.xyz, vec3(1.0 / 3.0)),
                 greaterThan(c.xyz, vec3(lab_knee * lab_knee * lab_knee)));
    return vec4(1.16 * f.y - 0.16, (vec2(500, 200) * (f.xy - f.yz) + 128.0) * (1.0 / 255.0), c.a);
}

vec4 lab_to_xyz(vec4 c) {
    vec2 ab = (c.yz * 255.0 - 128.0) * (1.0 / vec2(500, 200));
    vec3 f = (c.x + 0.16) * (1.0 / 1.16) + vec3(ab.x, 0, -ab.y);
    return vec4(mix((f - lab_foot) * lab_toe, f * f * f, greaterThan(f, vec3(lab_knee))), c.a);
}
