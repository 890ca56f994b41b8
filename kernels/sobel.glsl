// Shows edges: how fast each channel changes, where a step from black to white gives 1. Color is
// weighted by alpha, which stays as it is.
#pragma space(encoded)
#pragma bands(separate)

// Example (neighborhood):

#pragma choices(direction, both, across, down)
// `both` is the gradient's length. The other choices have a sign, which only plain data in floats keeps.
uniform int direction = direction_both;

vec3 at(ivec2 q) {
    vec4 color = src(q);
    return color.rgb * color.a;
}

vec3 slope(ivec2 p, ivec2 along) {
    ivec2 after = p + along, before = p - along, side = along.yx;
    return 0.5 * (at(after) - at(before)) +
           0.25 * (at(after - side) - at(before - side) + at(after + side) - at(before + side));
}

#pragma input(src, 1)
vec4 mainPixel(ivec2 p) {
    float alpha = src(p).a;
    if (direction == direction_across) return vec4(slope(p, ivec2(1, 0)), alpha);
    if (direction == direction_down) return vec4(slope(p, ivec2(0, 1)), alpha);
    vec3 across = slope(p, ivec2(1, 0)), down = slope(p, ivec2(0, 1));
    return vec4(sqrt(across * across + down * down), alpha);
}
