#include "compiler/lower/texel_codes.hpp"

#include <cmath>

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

bool has_sign(TexelType type) {
    using enum TexelType;
    return type == snorm8 || type == snorm16 || type == i8 || type == i16 || type == i32;
}

double largest_code(const TexelFormat& format) {
    return std::exp2(8 * format.channel_size() - (has_sign(format.type) ? 1 : 0)) - 1;
}

Number decode_channel(Number code, const TexelFormat& format) {
    switch (format.type) {
        case TexelType::unorm8:
        case TexelType::unorm16: return from_unorm_code(code, 8 * format.channel_size());
        case TexelType::snorm8:
        case TexelType::snorm16: return max(to_float(code) * (1 / largest_code(format)), -1);
        case TexelType::f16: return from_half_code(code);
        case TexelType::f32: return float_from_bits(code);
        default: return code;
    }
}

Number encode_channel(Number x, const TexelFormat& format) {
    const double largest = largest_code(format);
    if (format.type == TexelType::f16) {
        return half_code(x);
    }
    if (format.channel_size() == 4) {
        return words_of(x)[0];
    }
    if (x.type() == Scalar::f32) {
        const Number unit = clamp(x, has_sign(format.type) ? -1 : 0, 1);
        return to_int(round_even(unit * largest));
    }
    return has_sign(format.type) ? clamp(x, -largest - 1, largest) : x.apply(Op::umin, largest);
}

}  // namespace

Numbers decode_texel(const Numbers& words, const TexelFormat& format) {
    const int bits = 8 * format.channel_size();
    const Op extend = has_sign(format.type) ? Op::shift_right_arithmetic : Op::shift_right_logical;
    Numbers components;
    for (int first = 0; first < bits * format.channels; first += bits) {
        const Number word = words.at(first / 32);
        const Number code =
            bits == 32 ? word : (word << (32 - bits - first % 32)).apply(extend, 32 - bits);
        components.push_back(decode_channel(code, format));
    }
    while (components.size() < 4) {
        components.push_back(components[0].literal(components.size() == 3 ? 1 : 0));
    }
    return components;
}

Numbers encode_texel(const Numbers& components, const TexelFormat& format) {
    const int bits = 8 * format.channel_size();
    Numbers codes;
    for (int channel = 0; channel < format.channels; ++channel) {
        const bool is_given = static_cast<std::size_t>(channel) < components.size();
        const Number code =
            encode_channel(is_given ? components[channel] : components[0].literal(0), format);
        codes.push_back(bits == 32 ? code : code & ((1 << bits) - 1));
    }
    return pack_codes(codes, bits);
}

}  // namespace polyglaze::compiler
