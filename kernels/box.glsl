// The mean of a square around each pixel. Color is weighted by alpha.
#pragma alpha(premultiplied)

// Example (neighborhood): radius=4

#pragma range(radius, 0, 1000)
uniform int radius = 1;  // The square's side is 2 radius + 1 pixels.

#define RETURN_MEAN(image, p, axis)                       \
    vec4 sum = image(p);                                  \
    for (int i = 1; i <= radius; ++i) {                   \
        sum += image(p - i * axis) + image(p + i * axis); \
    }                                                     \
    return sum * (1.0 / float(2 * radius + 1))

#pragma stage(across)
#pragma when(radius > 0)
#pragma input(src, radius, 0)
vec4 mainPixel(ivec2 p) { RETURN_MEAN(src, p, ivec2(1, 0)); }

#pragma stage(down)
#pragma when(radius > 0)
#pragma input(across, 0, radius)
vec4 mainPixel(ivec2 p) { RETURN_MEAN(across, p, ivec2(0, 1)); }
