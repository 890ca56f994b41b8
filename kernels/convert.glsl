// Converts between colour spaces. `srgb` is an ordinary image. Any other space is plain data, which
// filters and files leave as it is, scaled to 0..1: Lab as L / 100, (a + 128) / 255 and
// (b + 128) / 255, and hue in turns. `p3` is Display P3, and the white of XYZ and Lab is D65. In XYZ
// it has a Z of 1.089, which only a file of floats can hold.
#pragma space(encoded)

// Example (conversion): to=lab

#pragma choices(from, srgb, linear, p3, xyz, lab, hsv, ycbcr601, ycbcr709)
#pragma choices(to, srgb, linear, p3, xyz, lab, hsv, ycbcr601, ycbcr709)
uniform int from = from_srgb;  // What the image holds.
uniform int to = to_srgb;      // What the result holds.
uniform bool full_range = false;  // For Y'CbCr: 0 to 255, as JPEG has it, and not 16 to 235 or 240.

#pragma require(from != to)  // 'from' and 'to' are the same; the way back from Lab is from=lab

#pragma data(src = from != from_srgb)
#pragma gives(color)
#pragma gives(data = to != to_srgb)
#pragma adds(color = from > from_linear || to > to_linear)

const mat3 rgb_to_xyz = mat3(0.4124564, 0.2126729, 0.0193339, 0.3575761, 0.7151522, 0.1191920,
                             0.1804375, 0.0721750, 0.9503041);
const mat3 rgb_to_p3 = mat3(0.8224620, 0.0331942, 0.0170826, 0.1775380, 0.9668058, 0.0723974,
                            0, 0, 0.9105200);

bool is_ycbcr(int space) { return space == to_ycbcr601 || space == to_ycbcr709; }

mat3 rows(vec3 first, vec3 second, vec3 third) { return transpose(mat3(first, second, third)); }

mat3 rgb_to_ycbcr(vec3 luma) {
    vec2 span = full_range ? vec2(1) : vec2(219, 224) / 255.0;
    return rows(span.x * luma, span.y * 0.5 / (1.0 - luma.b) * (vec3(0, 0, 1) - luma),
                span.y * 0.5 / (1.0 - luma.r) * (vec3(1, 0, 0) - luma));
}

// The linear step on the way from sRGB to a space.
mat3 matrix_for(int space) {
    mat3 xyz_rows = transpose(rgb_to_xyz);
    vec3 white = rgb_to_xyz * vec3(1);
    switch (space) {
        case to_p3: return rgb_to_p3;
        case to_xyz: return rgb_to_xyz;
        case to_lab: return rows(xyz_rows[0] / white.x, xyz_rows[1] / white.y, xyz_rows[2] / white.z);
        case to_ycbcr601: return rgb_to_ycbcr(vec3(0.299, 0.587, 0.114));
        case to_ycbcr709: return rgb_to_ycbcr(vec3(0.2126, 0.7152, 0.0722));
        default: return mat3(1);
    }
}

uniform mat3 inward, outward;
uniform vec3 ycbcr_black;
#pragma derive(inward = inverse(matrix_for(from)))
#pragma derive(outward = matrix_for(to))
#pragma derive(ycbcr_black = vec3(full_range ? 0 : 16, 128, 128) / 255.0)

vec3 decode(vec3 c) {
    return mix(pow(c * (1.0 / 1.055) + 0.055 / 1.055, vec3(2.4)), c * (1.0 / 12.92),
               lessThanEqual(c, vec3(0.04045)));
}

vec3 encode(vec3 c) {
    return mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, c * 12.92, lessThanEqual(c, vec3(0.0031308)));
}

const float knee = 6.0 / 29.0, foot = 4.0 / 29.0, toe = 3.0 * knee * knee;

vec3 relative_xyz_to_lab(vec3 xyz) {
    vec3 f = mix(xyz * (1.0 / toe) + foot, pow(xyz, vec3(1.0 / 3.0)),
                 greaterThan(xyz, vec3(knee * knee * knee)));
    return vec3(1.16 * f.y - 0.16, (vec2(500, 200) * (f.xy - f.yz) + 128.0) * (1.0 / 255.0));
}

vec3 lab_to_relative_xyz(vec3 lab) {
    vec2 ab = (lab.yz * 255.0 - 128.0) * (1.0 / vec2(500, 200));
    vec3 f = (lab.x + 0.16) * (1.0 / 1.16) + vec3(ab.x, 0, -ab.y);
    return mix((f - foot) * toe, f * f * f, greaterThan(f, vec3(knee)));
}

vec3 rgb_to_hsv(vec3 c) {
    float value = max(max(c.r, c.g), c.b), chroma = value - min(min(c.r, c.g), c.b);
    vec3 sixths = (c.gbr - c.brg) / chroma + vec3(c.g < c.b ? 6 : 0, 2, 4);
    float hue = value == c.r ? sixths.r : value == c.g ? sixths.g : sixths.b;
    return vec3(chroma > 0.0 ? hue * (1.0 / 6.0) : 0.0, value > 0.0 ? chroma / value : 0.0, value);
}

vec3 hsv_to_rgb(vec3 hsv) {
    vec3 sixths = 6.0 * fract(hsv.x + vec3(5, 3, 1) / 6.0);
    return hsv.z * (1.0 - hsv.y * clamp(min(sixths, 4.0 - sixths), 0.0, 1.0));
}

#pragma stage(as_srgb)
#pragma when(from != from_srgb)
vec4 mainColor(vec4 src) {
    vec3 c = src.rgb;
    if (is_ycbcr(from)) return vec4(inward * (c - ycbcr_black), src.a);
    if (from == from_hsv) return vec4(hsv_to_rgb(c), src.a);
    if (from == from_p3) c = decode(c);
    if (from == from_lab) c = lab_to_relative_xyz(c);
    return vec4(encode(inward * c), src.a);
}

#pragma stage(converted)
#pragma when(to != to_srgb)
vec4 mainColor(vec4 as_srgb) {
    if (is_ycbcr(to)) return vec4(outward * as_srgb.rgb + ycbcr_black, as_srgb.a);
    if (to == to_hsv) return vec4(rgb_to_hsv(as_srgb.rgb), as_srgb.a);
    vec3 c = outward * decode(as_srgb.rgb);
    if (to == to_p3) c = encode(c);
    if (to == to_lab) c = relative_xyz_to_lab(c);
    return vec4(c, as_srgb.a);
}
