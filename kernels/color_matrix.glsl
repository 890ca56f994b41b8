// Multiplies each color by a matrix, in linear light.

// Example (color): matrix=0.28,0.2,0.11,0.93,0.68,0.36,0.09,0.07,0.04

uniform mat3 matrix = mat3(1);  // By columns: what red becomes, then green, then blue.
uniform vec3 offset = vec3(0);  // Added afterward.

bool is_grey(vec3 color) { return distance(color.rg, color.gb) < 1e-5; }
#pragma adds(color = !is_grey(matrix * vec3(1)) || !is_grey(offset))

// A weight of zero keeps a NaN out of the other channels.
vec3 plus(vec3 sum, vec3 weights, float value) {
    return mix(sum, sum + weights * value, notEqual(weights, vec3(0)));
}

vec4 mainColor(vec4 src) {
    vec3 sum = plus(plus(offset, matrix[0], src.r), matrix[1], src.g);
    return vec4(plus(sum, matrix[2], src.b), src.a);
}
