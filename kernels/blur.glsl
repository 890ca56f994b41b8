// Gaussian blur. Colour is weighted by alpha, so transparent pixels lend none.
#pragma alpha(premultiplied)

#pragma range(sigma, 0, 1000)
uniform float sigma = 2.0;  // The standard deviation, in pixels.

#define RADIUS int(ceil(3.0 * sigma))

float weight(float offset) {
    return exp2(-0.5 / log(2.0) / (sigma * sigma) * (offset * offset));
}

// The Gaussian mean along one axis. It is a macro because GLSL cannot pass a function.
#define RETURN_MEAN(image, p, axis)                                 \
    vec4 sum = image(p);                                            \
    float side = 0.0;                                               \
    for (int i = 1; i <= RADIUS; ++i) {                             \
        float w = weight(float(i));                                 \
        sum += w * (image(p - i * axis) + image(p + i * axis));     \
        side += w;                                                  \
    }                                                               \
    return sum * (1.0 / (1.0 + 2.0 * side))

#pragma stage(across)
#pragma input(src, RADIUS, 0)
vec4 mainPixel(ivec2 p) { RETURN_MEAN(src, p, ivec2(1, 0)); }

#pragma stage(down)
#pragma input(across, 0, RADIUS)
vec4 mainPixel(ivec2 p) { RETURN_MEAN(across, p, ivec2(0, 1)); }
