// Makes a negative of the sRGB-encoded values.
#pragma space(encoded)
#pragma bands(separate)

// Example (tone):

vec4 mainColor(vec4 src) { return vec4(1.0 - src.rgb, src.a); }
