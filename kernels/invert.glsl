// Makes a negative of the sRGB-encoded values.
#pragma space(encoded)

// Example (tone):

vec4 mainColor(vec4 src) { return vec4(1.0 - src.rgb, src.a); }
