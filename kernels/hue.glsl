// Rotates colors about the grey axis, and keeps their luminance.

// Example (color): angle=120

#pragma range(angle, -360, 360)
uniform float angle = 0.0;  // In degrees. 120 turns reds to greens, and greens to blues.

mat3 turn() {
    float c = cos(radians(angle)), s = sin(radians(angle)) / sqrt(3.0);
    vec3 red = (1.0 - c) / 3.0 + vec3(c, s, -s);
    mat3 turned = mat3(red, red.brg, red.gbr);
    vec3 luminance = vec3(0.2126, 0.7152, 0.0722);
    return turned + outerProduct(vec3(1), luminance - luminance * turned);
}

#pragma use(result = color_matrix(src, matrix = turn()))
