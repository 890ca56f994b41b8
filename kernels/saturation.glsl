// Moves colors toward grey or away from it, and keeps their luminance.

// Example (color): amount=1.8

uniform float amount = 1.0;  // 0 gives grey, and 1 changes nothing.

vec4 mainColor(vec4 src) {
    float luminance = dot(src.rgb, vec3(0.2126, 0.7152, 0.0722));
    return vec4(luminance + amount * (src.rgb - luminance), src.a);
}
