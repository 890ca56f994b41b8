// A difference of two Gaussians, which keeps the detail between two sizes, around middle grey.
uniform float sigma = 1.5;  // The smaller size, in pixels.
uniform float ratio = 1.6;  // The larger size over the smaller.
uniform float gain = 4.0;

#pragma use(narrow = blur(src, sigma = sigma))
#pragma use(wide = blur(src, sigma = ratio * sigma))
vec4 mainColor(vec4 src, vec4 narrow, vec4 wide) {
    return vec4(0.18 + gain * (narrow.rgb - wide.rgb), src.a);
}
