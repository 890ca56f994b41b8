#include "compiler/dsl/math.hpp"

#include <algorithm>
#include <span>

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

Number with_same_bits(Number x, Scalar type) {
    return x.type() == type ? x : x.to(type, Op::bitcast);
}

/// Cuts a scalar into integers of at most 32 bits, so that a double needs no 64-bit integers.
void append_pieces(Number x, Scalar piece, Numbers& pieces) {
    const std::uint64_t bytes = size_of(x.type());
    for (const Number part :
         bytes == 8 ? words_of(x) : Numbers{with_same_bits(x, integer_of_size(bytes))}) {
        for (unsigned shift = 0; shift < bit_width(part.type()); shift += bit_width(piece)) {
            pieces.push_back(resized(shift == 0 ? part : part >> shift, piece));
        }
    }
}

Number joined_pieces(std::span<const Number> pieces, Scalar type) {
    if (type == Scalar::f64) {
        const std::size_t half = pieces.size() / 2;
        const Number low = joined_pieces(pieces.first(half), Scalar::i32);
        return low.to(type, Op::double_from_words, joined_pieces(pieces.last(half), Scalar::i32));
    }
    Number whole = resized(pieces[0], integer_of_size(size_of(type)));
    for (std::size_t i = 1; i < pieces.size(); ++i) {
        whole = whole | (resized(pieces[i], whole.type()) << (i * bit_width(pieces[i].type())));
    }
    return with_same_bits(whole, type);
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

Number resized(Number x, Scalar type) {
    if (x.type() == type) {
        return x;
    }
    return x.to(type, x.is_real() ? Op::convert_float : Op::convert_unsigned);
}

Numbers words_of(Number x) {
    if (x.type() == Scalar::f64) {
        return {x.to(Scalar::i32, Op::low_word), x.to(Scalar::i32, Op::high_word)};
    }
    if (x.type() == Scalar::i64) {
        return {resized(x, Scalar::i32), resized(x >> 32, Scalar::i32)};
    }
    return {with_same_bits(x, Scalar::i32)};
}

Numbers reinterpreted(const Numbers& scalars, Scalar type) {
    const std::uint64_t piece_bytes =
        std::min({size_of(scalars.front().type()), size_of(type), size_of(Scalar::i32)});
    Numbers pieces;
    for (const Number scalar : scalars) {
        append_pieces(scalar, integer_of_size(piece_bytes), pieces);
    }
    const std::size_t count = size_of(type) / piece_bytes;
    Numbers results;
    for (std::span rest(pieces); rest.size() >= count; rest = rest.subspan(count)) {
        results.push_back(joined_pieces(rest.first(count), type));
    }
    return results;
}

Number low_bits(Number count) {
    return select(count.equals(bit_width(count.type())), -1, (count.literal(1) << count) - 1);
}

Number highest_bit(Number x) {
    return x.literal(bit_width(x.type()) - 1) - x.apply(Op::leading_zeros);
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
