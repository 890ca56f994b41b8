// Converts between color spaces. `srgb` is an ordinary image. Any other space is plain data, which
// filters and files leave as it is, scaled to 0..1: Lab as L / 100, (a + 128) / 255 and
// (b + 128) / 255, and hue in turns. `p3` is Display P3, and the white of XYZ and Lab is D65. That
// white has a Z of 1.089, which only a file of floats can hold. A file of `p3` or `linear` is tagged
// with its space.
#pragma space(encoded)

// Example (conversion): to=lab

#pragma choices(from, srgb, linear, p3, xyz, lab, hsv, ycbcr601, ycbcr709)
#pragma choices(to, srgb, linear, p3, xyz, lab, hsv, ycbcr601, ycbcr709)
uniform int from = from_srgb;  // The image's space.
uniform int to = to_srgb;      // The result's space.
uniform bool full_range = false;  // Whether Y'CbCr is 0 to 255, as in JPEG, or 16 to 235 or 240.

#pragma require(from != to)  // 'from' and 'to' are the same; the way back from Lab is from=lab

#pragma takes(linear = from == from_linear, p3 = from == from_p3, xyz = from == from_xyz, \
              lab = from == from_lab)
#pragma data(src = from >= from_hsv)
#pragma gives(color, data = to >= to_hsv)
#pragma gives(linear = to == to_linear, p3 = to == to_p3, xyz = to == to_xyz, lab = to == to_lab)
#pragma adds(color = from > from_linear || to > to_linear)

mat3 rgb_to_ycbcr(int space) {
    vec3 luma = space == to_ycbcr601 ? vec3(0.299, 0.587, 0.114) : vec3(0.2126, 0.7152, 0.0722);
    vec2 span = full_range ? vec2(1) : vec2(219, 224) / 255.0;
    return transpose(mat3(span.x * luma, span.y * 0.5 / (1.0 - luma.b) * (vec3(0, 0, 1) - luma),
                          span.y * 0.5 / (1.0 - luma.r) * (vec3(1, 0, 0) - luma)));
}

uniform mat3 inward, outward;
uniform vec3 ycbcr_black;
#pragma derive(inward = inverse(rgb_to_ycbcr(from)))
#pragma derive(outward = rgb_to_ycbcr(to))
#pragma derive(ycbcr_black = vec3(full_range ? 0 : 16, 128, 128) / 255.0)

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

// The library converts the other spaces, as the traits above ask.
#pragma stage(as_srgb)
#pragma when(from >= from_hsv)
vec4 mainColor(vec4 src) {
    return vec4(from == from_hsv ? hsv_to_rgb(src.rgb) : inward * (src.rgb - ycbcr_black), src.a);
}

#pragma stage(converted)
#pragma when(to >= to_hsv)
vec4 mainColor(vec4 as_srgb) {
    vec3 c = as_srgb.rgb;
    return vec4(to == to_hsv ? rgb_to_hsv(c) : outward * c + ycbcr_black, as_srgb.a);
}
