// The mean of a square around each pixel. Color is weighted by alpha.
#pragma alpha(premultiplied)

// Example (neighborhood): radius=4

#pragma range(radius, 0, 1000)
uniform int radius = 1;  // The square's side is 2 radius + 1 pixels.

#pragma window(square = mean(src, radius, radius), radius > 0)
