// Sends sRGB-encoded values through a smooth curve, which never overshoots its points and is flat
// beyond them. It is a cubic spline, whose slope at a point is the harmonic mean of the chords on
// either side.
#pragma space(encoded)

// Example (tone): points=0,0,0.25,0.12,0.75,0.9,1,1

#pragma optional(points)
uniform vec2 points[32];  // Pairs of a value and what it becomes, from dark to light.

#pragma choices(channel, all, red, green, blue)
uniform int channel = channel_all;  // The channel to change. The others stay as they are.
#pragma adds(color = channel != channel_all)
#pragma bands(separate = channel == channel_all)

bool are_in_order() {
    for (int i = 1; i < points_count; ++i) {
        if (points[i - 1].x >= points[i].x) return false;
    }
    return points_count != 1;
}
#pragma require(are_in_order())  // 'points' takes two or more pairs, whose first numbers rise

// The slope of the chord that starts at a point. The first and last chords repeat beyond the ends.
float secant(int segment) {
    int i = clamp(segment, 0, points_count - 2);
    vec2 change = points[i + 1] - points[i];
    return change.y / change.x;
}

// The harmonic mean keeps each segment monotonic.
float tangent(float before, float after) {
    return before * after > 0.0 ? 2.0 * before * after / (before + after) : 0.0;
}

#pragma stage(curved)
#pragma when(points_count > 0)
vec4 mainColor(vec4 src) {
    vec3 result = vec3(points[0].y);
    float slope = secant(0), start = slope;
    for (int i = 0; i < points_count - 1; ++i) {
        float next_slope = secant(i + 1), end = tangent(slope, next_slope);
        float width = points[i + 1].x - points[i].x;
        vec3 t = clamp((src.rgb - points[i].x) * (1.0 / width), 0.0, 1.0);
        float square = 3.0 * slope - 2.0 * start - end, cube = start + end - 2.0 * slope;
        result += width * t * (start + t * (square + t * cube));
        slope = next_slope;
        start = end;
    }
    bvec3 is_chosen = equal(ivec3(channel), ivec3(channel_red, channel_green, channel_blue));
    return vec4(channel == channel_all ? result : mix(src.rgb, result, is_chosen), src.a);
}
