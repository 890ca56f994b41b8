// The corner detector of Harris and Stephens. Corners are bright; edges and flat areas are black.
uniform float sigma = 1.0;         // The size of the window, in pixels.
uniform float sensitivity = 0.04;  // A larger value rejects more of the edges.
uniform float gain = 2000.0;

#pragma stage(gradient)
#pragma use(luminance = grey(src))
#pragma input(luminance, 1)
float at(ivec2 p, int x, int y) { return luminance(p + ivec2(x, y)).r; }

vec4 mainPixel(ivec2 p) {
    float dx = at(p, 1, -1) - at(p, -1, -1) + 2.0 * (at(p, 1, 0) - at(p, -1, 0)) +
               at(p, 1, 1) - at(p, -1, 1);
    float dy = at(p, -1, 1) - at(p, -1, -1) + 2.0 * (at(p, 0, 1) - at(p, 0, -1)) +
               at(p, 1, 1) - at(p, 1, -1);
    return vec4(dx / 8.0, dy / 8.0, 0.0, 1.0);
}

#pragma stage(products)
vec4 mainColor(vec4 gradient) {
    return vec4(gradient.x * gradient.x, gradient.y * gradient.y, gradient.x * gradient.y, 1.0);
}

#pragma stage(response)
#pragma use(tensor = blur(products, sigma = sigma))
vec4 mainColor(vec4 tensor) {
    float determinant = tensor.x * tensor.y - tensor.z * tensor.z;
    float trace = tensor.x + tensor.y;
    return vec4(vec3(gain * (determinant - sensitivity * trace * trace)), 1.0);
}
