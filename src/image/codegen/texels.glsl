// Exact rounding and packing of samples for textures, in float arithmetic alone. A code is a
// sample's bits as a whole number. It follows float_from_bytes.glsl.

const float infinity = 1.0 / 0.0;

bool is_negative(float x) { return x < 0.0 || 1.0 / x < 0.0; }

float integer_code(float x, float top) { return floor(clamp(x, 0.0, 1.0) * top + 0.5); }

// Should log2 be off at a power of two, the rounded fraction makes up for it.
float half_code(float x) {
    float size = min(abs(x), 65536.0);
    float exponent = clamp(floor(log2(size)), -14.0, 15.0);
    float code = (exponent + 14.0) * 1024.0 + roundEven(size * exp2(10.0 - exponent));
    return mix(code + 32768.0 * float(is_negative(x)), 32256.0, isnan(x));
}

float half_from_code(float code) {
    float negative = floor(code * (1.0 / 32768.0));
    float rest = code - 32768.0 * negative;
    float exponent = max(floor(rest * (1.0 / 1024.0)), 1.0);
    float size = (rest - 1024.0 * (exponent - 1.0)) * exp2(exponent - 25.0);
    size = mix(size, mix(infinity, 0.0 / 0.0, rest > 31744.0), rest >= 31744.0);
    return mix(size, -size, negative > 0.0);
}

float code_in(vec4 texel) { return dot(bytes_in(texel).xy, vec2(1, 256)); }

vec4 texel_of_code(float code) {
    float high = floor(code * (1.0 / 256.0));
    return vec4(code - 256.0 * high, high, 0, 0) * (1.0 / 255.0);
}

vec4 texel_of_float(float x) {
    float exponent = clamp(floor(log2(abs(x))), -126.0, 126.0);
    float scaled = abs(x) * exp2(-exponent);
    vec2 parts = vec2(scaled, exponent + 127.0);
    parts = mix(parts, parts * vec2(2, 1) - vec2(0, 1), bvec2(scaled < 1.0));
    parts = mix(parts, parts * vec2(0.5, 1) + vec2(0, 1), bvec2(scaled >= 2.0));
    parts = mix(parts, vec2(1, 0), bvec2(parts.y < 1.0));
    parts = mix(parts, vec2(1, 255), bvec2(abs(x) > 3.4028235e38));
    parts = mix(parts, vec2(1.5, 255), bvec2(isnan(x)));

    float fraction = (parts.x - 1.0) * 8388608.0;
    vec3 above = floor(vec3(fraction * (1.0 / 256.0), fraction * (1.0 / 65536.0), parts.y * 0.5));
    vec4 bytes = vec4(fraction - 256.0 * above.x, above.x - 256.0 * above.y,
                      above.y + 128.0 * (parts.y - 2.0 * above.z),
                      above.z + 128.0 * float(is_negative(x)));
    return bytes * (1.0 / 255.0);
}
