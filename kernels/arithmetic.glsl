// Combines each channel with that of another image, in linear light. Alpha stays as it is.
#pragma colors(other)
#pragma bands(separate)

// Example (combining): other=disc.png operation=multiply offset=0.05

#pragma choices(operation, add, subtract, multiply, divide, difference, minimum, maximum)
uniform int operation = operation_add;  // A division by 0 gives 0.
uniform float scale = 1.0;              // Multiplies the result.
uniform float offset = 0.0;             // Added after the scaling.

vec3 combined(vec3 a, vec3 b) {
    switch (operation) {
        case operation_subtract: return a - b;
        case operation_multiply: return a * b;
        case operation_divide: return mix(a / b, vec3(0), equal(b, vec3(0)));
        case operation_difference: return abs(a - b);
        case operation_minimum: return min(a, b);
        case operation_maximum: return max(a, b);
        default: return a + b;
    }
}

vec4 mainColor(vec4 src, vec4 other) {
    return vec4(combined(src.rgb, other.rgb) * scale + offset, src.a);
}
