// Multiplies each colour by a matrix, in linear light.

// Example: matrix=0.39,0.35,0.27,0.77,0.69,0.53,0.19,0.17,0.13

uniform mat3 matrix = mat3(1);  // By columns: what red becomes, then green, then blue.
uniform vec3 offset = vec3(0);  // Added afterwards.

bool is_grey(vec3 color) { return distance(color.rg, color.gb) < 1e-5; }
#pragma adds(color = !is_grey(matrix * vec3(1)) || !is_grey(offset))

vec4 mainColor(vec4 src) { return vec4(matrix * src.rgb + offset, src.a); }
