// Makes each pixel white where its luma reaches a level, and black elsewhere.
#pragma space(encoded)
#pragma bands(separate)
#pragma adds(fractions)

// Example (tone): level=0.5

uniform float level = 0.5;  // An sRGB-encoded value: 0.5 is middle grey.
uniform bool per_channel = false;  // Whether red, green and blue are each compared on their own.

#pragma stage(by_luma)
#pragma when(!per_channel)
vec4 mainColor(vec4 src) {
    // In this form the luma of a grey is exactly its value.
    float luma = src.g + 0.2126 * (src.r - src.g) + 0.0722 * (src.b - src.g);
    return vec4(vec3(step(level, luma)), src.a);
}

#pragma stage(by_channel)
#pragma when(per_channel)
vec4 mainColor(vec4 by_luma) { return vec4(step(level, by_luma.rgb), by_luma.a); }
