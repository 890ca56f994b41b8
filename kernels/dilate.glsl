// The greatest of each channel in a square around each pixel, so that bright areas grow. Color is
// weighted by alpha.
#pragma space(encoded)
#pragma alpha(premultiplied)

// Example (neighborhood): radius=2

#pragma range(radius, 0, 1000)
uniform int radius = 1;  // The square's side is 2 radius + 1 pixels.

#pragma window(square = max(src, radius, radius), radius > 0)
