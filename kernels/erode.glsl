// The least of each channel in a square around each pixel, so that dark areas grow. Color is
// weighted by alpha.
#pragma space(encoded)
#pragma alpha(premultiplied)

// Example (neighborhood): radius=2

#pragma range(radius, 0, 1000)
uniform int radius = 1;  // The square's side is 2 radius + 1 pixels.

#define RETURN_LEAST(image, p, axis)                                       \
    vec4 found = image(p);                                                 \
    for (int i = 1; i <= radius; ++i) {                                    \
        found = min(found, min(image(p - i * axis), image(p + i * axis))); \
    }                                                                      \
    return found

#pragma stage(across)
#pragma when(radius > 0)
#pragma input(src, radius, 0)
vec4 mainPixel(ivec2 p) { RETURN_LEAST(src, p, ivec2(1, 0)); }

#pragma stage(down)
#pragma when(radius > 0)
#pragma input(across, 0, radius)
vec4 mainPixel(ivec2 p) { RETURN_LEAST(across, p, ivec2(0, 1)); }
