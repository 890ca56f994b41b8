// Makes a negative.
#pragma space(encoded)

// Example:

vec4 mainColor(vec4 src) { return vec4(1.0 - src.rgb, src.a); }
