// Multiplies the stored colour by alpha, for a program that expects that. The result is plain data.
#pragma data(src)

// Example (conversion) on cutout.png:

vec4 mainColor(vec4 src) { return vec4(src.rgb * src.a, src.a); }
