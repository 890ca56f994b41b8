// Divides the stored color by alpha, for an image that was multiplied by it and does not say so.
#pragma data(src)
#pragma space(any)
#pragma gives(color)

// Example (conversion) on cutout.png:

// Inks, and color beside a band, have no alpha.
#pragma stage(divided)
#pragma when(pgz_has_alpha || pgz_is_data)
vec4 mainColor(vec4 src) { return vec4(src.a == 0.0 ? vec3(0) : src.rgb / src.a, src.a); }
