// Removes the color cast of the light, by Bradford adaptation. Give the light's temperature, or a
// color that should be grey.

// Example (color): temperature=4500

#pragma range(temperature, 2000, 15000)
#pragma range(tint, -2, 2)
uniform float temperature = 6500.0;  // The light's color temperature, in kelvin. Less makes the image bluer.
uniform float tint = 0.0;            // Removes this many stops of green afterward.

#pragma optional(neutral)
#pragma range(neutral, 0.0001, 10000)
uniform vec3 neutral;  // A color that should be grey, in linear light. It replaces `temperature`.

const mat3 rgb_to_xyz = mat3(0.4124564, 0.2126729, 0.0193339, 0.3575761, 0.7151522, 0.1191920,
                             0.1804375, 0.0721750, 0.9503041);
const mat3 xyz_to_cones = mat3(0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685,
                               -0.1614, 0.0367, 1.0296);

// A black body's color, by Krystek's fit in the coordinates of CIE 1960.
vec3 black_body(float t) {
    vec3 powers = vec3(1, t, t * t);
    float u = dot(powers, vec3(0.860117757, 1.54118254e-4, 1.28641212e-7)) /
              dot(powers, vec3(1, 8.42420235e-4, 7.08145163e-7));
    float v = dot(powers, vec3(0.317398726, 4.22806245e-5, 4.20481691e-8)) /
              dot(powers, vec3(1, -2.89741816e-5, 1.61456053e-7));
    return vec3(3.0 * u, 2.0 * v, 4.0 - u - 10.0 * v);
}

vec3 cones(vec3 xyz) { return xyz_to_cones * (xyz / xyz.y); }

mat3 diagonal(vec3 v) { return mat3(v.x, 0, 0, 0, v.y, 0, 0, 0, v.z); }

mat3 adaptation() {
    vec3 gains = neutral_count > 0 ? cones(rgb_to_xyz * vec3(1)) / cones(rgb_to_xyz * neutral)
                                   : cones(black_body(6500.0)) / cones(black_body(temperature));
    mat3 to_cones = xyz_to_cones * rgb_to_xyz;
    return diagonal(vec3(1, exp2(-tint), 1)) * inverse(to_cones) * diagonal(gains) * to_cones;
}

#pragma use(result = color_matrix(src, matrix = adaptation()))
