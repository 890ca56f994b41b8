// Decodes a float from the four bytes of a texel, in any dialect. The bytes are whole numbers from
// 0 to 255, the least significant first.

vec4 bytes_in(vec4 texel) { return floor(texel * 255.0 + 0.5); }

// Denormal numbers count as zero.
float float_from_bytes(vec4 bytes) {
    vec2 top_bits = floor(bytes.zw * (1.0 / 128.0));
    vec2 rest = bytes.zw - 128.0 * top_bits;
    float exponent = 2.0 * rest.y + top_bits.x;
    float fraction = (bytes.x + 256.0 * bytes.y + 65536.0 * rest.x) * (1.0 / 8388608.0);
    float size = exponent == 0.0 ? 0.0 : (1.0 + fraction) * exp2(exponent - 127.0);
    float special = fraction == 0.0 ? 1.0 / 0.0 : 0.0 / 0.0;
    size = exponent == 255.0 ? special : size;
    return top_bits.y == 0.0 ? size : -size;
}
