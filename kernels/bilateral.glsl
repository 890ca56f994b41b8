// Smooths, and keeps edges: a neighbor has less weight the farther it is and the more its color
// differs. Color is weighted by alpha, which stays as it is.
#pragma space(encoded)
#pragma bands(separate)

// Example (neighborhood): sigma=4 color_sigma=0.3

#pragma range(sigma, 0.01, 16)
#pragma range(color_sigma, 0.0001, 100)
uniform float sigma = 2.0;        // The standard deviation of the distance, in pixels.
uniform float color_sigma = 0.1;  // The standard deviation of the summed differences in R, G and B.

#pragma optional(radius)
#pragma range(radius, 0, 32)
uniform int radius;  // The radius of the disc that is read. By default 2 sigma, rounded up.

uniform int reach;
uniform vec2 falloff;
#pragma derive(reach = radius_count > 0 ? radius : int(ceil(2.0 * sigma)))
#pragma derive(falloff = -0.5 / log(2.0) / vec2(sigma * sigma, color_sigma * color_sigma))

#pragma input(src, reach)
vec4 mainPixel(ivec2 p) {
    vec4 center = src(p), sum = vec4(0);
    for (int y = -reach; y <= reach; ++y) {
        int span = int(sqrt(float(reach * reach - y * y) + 0.5));
        for (int x = -span; x <= span; ++x) {
            vec4 other = src(p + ivec2(x, y));
            vec3 apart = abs(other.rgb - center.rgb);
            float difference = apart.r + apart.g + apart.b;
            float weight = exp2(falloff.x * float(x * x + y * y) + falloff.y * difference * difference);
            sum += weight * other.a * vec4(other.rgb, 1);
        }
    }
    return vec4(center.a > 0.0 ? sum.rgb / sum.a : center.rgb, center.a);
}
