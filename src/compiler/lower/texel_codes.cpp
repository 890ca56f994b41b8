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
        case TexelType::unorm16:
            return code.to(Scalar::f32, Op::from_unsigned) * (1 / largest_code(format));
        case TexelType::snorm8:
        case TexelType::snorm16:
            return (code.to(Scalar::f32, Op::from_signed) * (1 / largest_code(format)))
                .apply(Op::max, -1);
        case TexelType::f16: return code.to(Scalar::f32, Op::from_half_bits);
        case TexelType::f32: return code.to(Scalar::f32, Op::bitcast);
        default: return code;
    }
}

Number encode_channel(Number x, const TexelFormat& format) {
    const double largest = largest_code(format);
    if (format.type == TexelType::f16) {
        return x.to(Scalar::i32, Op::to_half_bits);
    }
    if (format.channel_size() == 4) {
        return words_of(x)[0];
    }
    if (x.type() == Scalar::f32) {
        const Number unit = x.apply(Op::max, has_sign(format.type) ? -1 : 0).apply(Op::min, 1);
        return (unit * largest).apply(Op::round_even).to(Scalar::i32, Op::to_signed);
    }
    return has_sign(format.type) ? x.apply(Op::smax, -largest - 1).apply(Op::smin, largest)
                                 : x.apply(Op::umin, largest);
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
    Numbers words;
    for (int channel = 0; channel < format.channels; ++channel) {
        const bool is_given = static_cast<std::size_t>(channel) < components.size();
        Number code =
            encode_channel(is_given ? components[channel] : components[0].literal(0), format);
        code = bits == 32 ? code : code & ((1 << bits) - 1);
        if (const int shift = channel * bits % 32; shift == 0) {
            words.push_back(code);
        } else {
            words.back() = words.back() | (code << shift);
        }
    }
    return words;
}

}  // namespace polyglaze::compiler
