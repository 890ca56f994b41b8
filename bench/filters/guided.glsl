// The guided filter of He, Sun and Tang, with each channel as its own guide. It smooths an image
// and keeps its edges, by fitting `slope * value + offset` in a square around each pixel.
uniform int radius = 4;
uniform float epsilon = 0.01;  // Detail with much less variance than this is smoothed away.

#pragma stage(square)
vec4 mainColor(vec4 src) { return vec4(src.rgb * src.rgb, src.a); }

#pragma stage(slope)
#pragma use(mean = box(src, radius = radius))
#pragma use(mean_square = box(square, radius = radius))
vec4 mainColor(vec4 mean, vec4 mean_square) {
    vec3 variance = mean_square.rgb - mean.rgb * mean.rgb;
    return vec4(variance / (variance + epsilon), mean.a);
}

#pragma stage(offset)
vec4 mainColor(vec4 mean, vec4 slope) { return vec4(mean.rgb * (1.0 - slope.rgb), mean.a); }

#pragma stage(smoothed)
#pragma use(mean_slope = box(slope, radius = radius))
#pragma use(mean_offset = box(offset, radius = radius))
vec4 mainColor(vec4 src, vec4 mean_slope, vec4 mean_offset) {
    return vec4(mean_slope.rgb * src.rgb + mean_offset.rgb, src.a);
}
