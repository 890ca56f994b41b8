// Divides the stored color by alpha, for a premultiplied image that is not tagged as such.
#pragma data(src)
#pragma space(any)
#pragma gives(color)

// Example (conversion) on cutout.png:

// An image whose last channel is an ink or a band has no alpha.
#pragma stage(divided)
#pragma when(pgz_has_alpha || pgz_is_data)
vec4 mainColor(vec4 src) { return vec4(src.a == 0.0 ? vec3(0) : src.rgb / src.a, src.a); }
