// Sharpens by adding what a Gaussian blur would take away.
#pragma bands(separate)

// Example (neighborhood): sigma=2 amount=2

#pragma range(sigma, 0, 1000)
uniform float sigma = 2.0;   // The size of the detail, in pixels.
uniform float amount = 0.8;  // How much of it to add.

#pragma use(blurred = blur(src, sigma = sigma))

vec4 mainColor(vec4 src, vec4 blurred) {
    return vec4(src.rgb + amount * (src.rgb - blurred.rgb), src.a);
}
