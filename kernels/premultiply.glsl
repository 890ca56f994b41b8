// Multiplies the stored color by alpha, for a program that expects that. The result is plain data.
#pragma data(src)

// Example (conversion) on cutout.png:

// An image whose last channel is an ink or a band has no alpha.
#pragma stage(multiplied)
#pragma when(pgz_has_alpha || pgz_is_data)
vec4 mainColor(vec4 src) { return vec4(src.rgb * src.a, src.a); }
