// Puts a band that was filtered by itself back into its image's last channel. Where the filter has
// made either of them transparent, that counts as zero.
#pragma space(any)
#pragma alpha(premultiplied)
#pragma adds(alpha)

vec4 mainColor(vec4 src, vec4 band) { return vec4(src.rgb, band.r); }
