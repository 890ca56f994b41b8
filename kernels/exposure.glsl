// Scales the light, as a longer or shorter exposure would.
#pragma bands(separate)

// Example (tone): stops=1

#pragma range(stops, -64, 64)
uniform float stops = 0.0;  // Each stop doubles the light.

vec4 mainColor(vec4 src) {
    return vec4(src.rgb * exp2(stops), src.a);
}
