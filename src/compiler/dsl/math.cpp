#include "compiler/dsl/math.hpp"

namespace polyglaze::ir {
namespace {

constexpr int low_bits_mask(int bits) {
    return (1 << bits) - 1;
}

/// The low bits of the integer nearest to `x`. Adding 1.5 * 2^23 rounds a float to a whole number
/// and leaves that in its low bits, with none of the conversions that a GPU is slow at.
Number rounded_code(Number x, int bits) {
    return float_bits(x + (3 << 22)) & low_bits_mask(bits);
}

}  // namespace

Number mix(Number a, Number b, Number t) {
    const Number from_a = a * (1 - t);
    return from_a + b * t;
}

Numbers mix(const Numbers& a, const Numbers& b, Number t) {
    return map_components({a, b}, [&](const Numbers& ends) { return mix(ends[0], ends[1], t); });
}

Number dot(const Numbers& a, const Numbers& b) {
    Number sum = a[0] * b[0];
    for (std::size_t i = 1; i < a.size(); ++i) {
        sum = sum + a[i] * b[i];
    }
    return sum;
}

Numbers words_of(Number x) {
    if (x.type() == Scalar::f64) {
        return {x.to(Scalar::i32, Op::low_word), x.to(Scalar::i32, Op::high_word)};
    }
    return {x.type() == Scalar::i32 ? x : float_bits(x)};
}

Number unorm_code(Number x, int bits) {
    return rounded_code(clamp(x, 0, 1) * low_bits_mask(bits), bits);
}

Number from_unorm_code(Number code, int bits) {
    return code.to(Scalar::f32, Op::from_unsigned) * (1.0 / low_bits_mask(bits));
}

Number snorm_code(Number x, int bits) {
    return rounded_code(clamp(x, -1, 1) * low_bits_mask(bits - 1), bits);
}

Numbers pack_codes(const Numbers& codes, int bits) {
    Numbers words;
    int shift = 0;
    for (const Number code : codes) {
        if (shift == 0) {
            words.push_back(code);
        } else {
            words.back() = words.back() | (code << shift);
        }
        shift = (shift + bits) % 32;
    }
    return words;
}

Numbers unpack_codes(const Numbers& words, int bits) {
    Numbers codes;
    for (const Number word : words) {
        for (int shift = 0; shift < 32; shift += bits) {
            codes.push_back((shift == 0 ? word : word >> shift) & low_bits_mask(bits));
        }
    }
    return codes;
}

}  // namespace polyglaze::ir
