// A window's mean, minimum or maximum, from every tap along each axis in turn. The loader defines
// JOIN, which combines two values, and IS_MEAN.
#pragma alpha(premultiplied)

#pragma range(x, 0, 1000)
uniform int x = 0;
#pragma range(y, 0, 1000)
uniform int y = 0;

// The taps go in pairs. Nearby windows have pairs in common, so a run of pixels joins each only once.
#define RETURN_WINDOW(image, p, axis, radius)                                \
    vec4 found = image(p);                                                   \
    for (int i = -radius; i < radius; i += 2) {                              \
        vec4 pair = JOIN(image(p + i * axis), image(p + (i + 1) * axis));    \
        found = i > -radius ? JOIN(found, pair) : pair;                      \
        if (i + 2 >= radius) found = JOIN(found, image(p + (i + 2) * axis)); \
    }                                                                        \
    return IS_MEAN ? found * (1.0 / float(2 * radius + 1)) : found

#pragma stage(across)
#pragma when(x > 0)
#pragma input(src, x, 0)
vec4 mainPixel(ivec2 p) { RETURN_WINDOW(src, p, ivec2(1, 0), x); }

#pragma stage(down)
#pragma when(y > 0)
#pragma input(across, 0, y)
vec4 mainPixel(ivec2 p) { RETURN_WINDOW(across, p, ivec2(0, 1), y); }
