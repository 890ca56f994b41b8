// Replaces each color by its luminance.

// Example (color):

vec4 mainColor(vec4 src) { return vec4(vec3(dot(src.rgb, vec3(0.2126, 0.7152, 0.0722))), src.a); }
