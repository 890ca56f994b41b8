// The mean of the 5x5 pixels that are about as bright as the center.
#pragma input(src, 2)
uniform float tolerance = 0.2;

float luminance(vec4 c) { return dot(c.rgb, vec3(0.2126, 0.7152, 0.0722)); }

vec4 mainPixel(ivec2 p) {
    vec4 center = src(p);
    vec3 sum = vec3(0);
    float total = 0.0;
    for (int y = -2; y <= 2; ++y) {
        for (int x = -2; x <= 2; ++x) {
            vec4 other = src(p + ivec2(x, y));
            float difference = abs(luminance(other) - luminance(center));
            if (difference < tolerance) {
                sum += (tolerance - difference) * other.rgb;
                total += tolerance - difference;
            }
        }
    }
    return vec4(sum / total, center.a);
}
