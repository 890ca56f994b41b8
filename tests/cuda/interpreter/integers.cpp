// Instructions on integers and predicates, and those that only move bits.

#include "numbers.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

__extension__ using Wide = unsigned __int128;

/// What the interpreter gives where the manual leaves a result open.
constexpr Bits unspecified = 0xdead'beef'dead'beef;

constexpr Type word{'u', 32};

Bits low_bits(Bits count) {
    return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1;
}

template <class Function>
Operation binary(const Syntax& syntax, Function function) {
    return lanewise<2>(syntax, [type = syntax.type(), function](Bits a, Bits b) -> Bits {
        return function(type, type.read(a), type.read(b));
    });
}

/// The part of a product that `.lo`, `.hi` or `.wide` keeps.
auto multiplier_of(const Syntax& syntax) {
    const Type type = syntax.type();
    if (!syntax.has("lo") && !syntax.has("hi") && !syntax.has("wide")) {
        throw SyntaxError("a product of integers needs .lo, .hi or .wide");
    }
    return [type, shift = syntax.has("hi") ? type.bits : 0](Bits a, Bits b) {
        const auto widen = [&](Bits contents) {
            const Bits number = type.read(contents);
            return type.is_signed() ? static_cast<Wide>(static_cast<std::int64_t>(number)) : number;
        };
        return shift == 0 ? type.read(a) * type.read(b)
                          : static_cast<Bits>(widen(a) * widen(b) >> shift);
    };
}

Bits quotient(Type type, Bits a, Bits b) {
    const bool overflows = type.is_signed() && b == ~Bits{0} && a == ~low_bits(type.bits - 1);
    if (b == 0 || overflows) {
        return unspecified;
    }
    return type.is_signed() ? static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b) : a / b;
}

Operation decode_arithmetic(const Syntax& syntax, Type type) {
    const std::string_view name = syntax.name;
    if (name == "add") {
        return lanewise<2>(syntax, std::plus<>());
    }
    if (name == "sub") {
        return lanewise<2>(syntax, std::minus<>());
    }
    if (name == "neg") {
        return lanewise<1>(syntax, std::negate<>());
    }
    if (name == "abs") {
        return lanewise<1>(syntax,
                           [=](Bits a) { return is_less(type, type.read(a), 0) ? 0 - a : a; });
    }
    if (name == "mul") {
        return lanewise<2>(syntax, multiplier_of(syntax));
    }
    if (name == "mad") {
        return lanewise<3>(syntax, [multiply = multiplier_of(syntax)](Bits a, Bits b, Bits c) {
            return multiply(a, b) + c;
        });
    }
    if (name == "div") {
        return binary(syntax, quotient);
    }
    if (name == "rem") {
        return binary(syntax, [](Type of, Bits a, Bits b) { return a - quotient(of, a, b) * b; });
    }
    if (name == "min" || name == "max") {
        return binary(syntax, [wants_least = name == "min"](Type of, Bits a, Bits b) {
            return is_less(of, a, b) == wants_least ? a : b;
        });
    }
    return {};
}

/// A count beyond the width counts as the width.
Operation decode_shift(const Syntax& syntax, Type type) {
    if (syntax.name == "shl") {
        return lanewise<2>(syntax, [](Bits a, Bits count) {
            return word.read(count) >= 64 ? 0 : a << word.read(count);
        });
    }
    if (type.is_signed()) {
        return lanewise<2>(syntax, [=](Bits a, Bits count) -> Bits {
            return static_cast<std::int64_t>(type.read(a)) >> std::min<Bits>(word.read(count), 63);
        });
    }
    return lanewise<2>(syntax, [=](Bits a, Bits count) {
        return word.read(count) >= 64 ? 0 : type.read(a) >> word.read(count);
    });
}

Operation decode_logic(const Syntax& syntax, Type type) {
    const std::string_view name = syntax.name;
    if (name == "and") {
        return lanewise<2>(syntax, std::bit_and<>());
    }
    if (name == "or") {
        return lanewise<2>(syntax, std::bit_or<>());
    }
    if (name == "xor") {
        return lanewise<2>(syntax, std::bit_xor<>());
    }
    if (name == "not") {
        return lanewise<1>(syntax, std::bit_not<>());
    }
    if (name == "shl" || name == "shr") {
        return decode_shift(syntax, type);
    }
    if (name == "popc") {
        return lanewise<1>(syntax, [=](Bits a) -> Bits { return std::popcount(type.read(a)); });
    }
    if (name == "clz") {
        return lanewise<1>(
            syntax, [=](Bits a) -> Bits { return type.bits - std::bit_width(type.read(a)); });
    }
    if (name == "brev") {
        return lanewise<1>(syntax, [=](Bits a) {
            Bits reversed = 0;
            for (unsigned bit = 0; bit < type.bits; ++bit) {
                reversed = reversed << 1 | (a >> bit & 1);
            }
            return reversed;
        });
    }
    if (name == "bfi") {
        return lanewise<4>(syntax, [](Bits field, Bits into, Bits position, Bits length) {
            position &= 0xff;
            const Bits mask = low_bits(position + (length & 0xff)) & ~low_bits(position);
            return (into & ~mask) | (field << position % 64 & mask);
        });
    }
    return {};
}

/// Instructions that treat a word as four bytes or as two halves, without signs.
Operation decode_packed(const Syntax& syntax) {
    const auto byte = [](Bits bytes, Bits index) { return bytes >> 8 * index & 0xff; };
    if (syntax.name == "prmt" && syntax.modifiers.empty()) {
        return lanewise<3>(syntax, [=](Bits a, Bits b, Bits selector) {
            Bits result = 0;
            for (unsigned place = 0; place < 4; ++place, selector >>= 4) {
                const Bits chosen = byte(word.read(a) | b << 32, selector & 7);
                const Bits sign = chosen >= 0x80 ? 0xff : 0;
                result |= ((selector & 8) != 0 ? sign : chosen) << 8 * place;
            }
            return result;
        });
    }
    if (syntax.name == "dp4a" && !syntax.type(0).is_signed() && !syntax.type(1).is_signed()) {
        return lanewise<3>(syntax, [=](Bits a, Bits b, Bits sum) {
            for (unsigned place = 0; place < 4; ++place) {
                sum += byte(a, place) * byte(b, place);
            }
            return sum;
        });
    }
    if (syntax.has("u16x2") && (syntax.name == "min" || syntax.name == "max")) {
        return lanewise<2>(syntax, [wants_least = syntax.name == "min"](Bits a, Bits b) {
            const auto half = [&](Bits mask) {
                return (((a & mask) < (b & mask)) == wants_least ? a : b) & mask;
            };
            return half(0xffff) | half(0xffff'0000);
        });
    }
    return {};
}

/// With a vector on either side, a move packs or unpacks equal parts of its type.
Operation decode_move(const Syntax& syntax, Type type) {
    const std::vector<Register>& to = syntax.operand(0).elements;
    const std::vector<Register>& from = syntax.operand(1).elements;
    if (to.size() == 1 && from.size() == 1) {
        return lanewise<1>(syntax, [](Bits a) { return a; });
    }
    return [=](Warp& warp, Lanes lanes) {
        for_each_lane(lanes, [&](unsigned lane) {
            const std::size_t from_bits = type.bits / from.size();
            Bits whole = 0;
            for (std::size_t index = 0; index < from.size(); ++index) {
                whole |= (warp[from[index]][lane] & low_bits(from_bits)) << index * from_bits;
            }
            for (std::size_t index = 0; index < to.size(); ++index) {
                warp[to[index]][lane] = whole >> index * type.bits / to.size();
            }
        });
    };
}

}  // namespace

unsigned orderings_of(const Syntax& comparison) {
    constexpr auto names =
        std::to_array<std::pair<std::string_view, unsigned>>({{"eq", equal},
                                                              {"ne", below | above},
                                                              {"lt", below},
                                                              {"le", below | equal},
                                                              {"gt", above},
                                                              {"ge", above | equal},
                                                              {"lo", below},
                                                              {"ls", below | equal},
                                                              {"hi", above},
                                                              {"hs", above | equal},
                                                              {"num", below | equal | above},
                                                              {"nan", unordered}});
    const bool is_plain =
        comparison.operands.size() == 3 && comparison.operand(0).elements.size() == 1;
    for (const auto& [name, orderings] : names) {
        if (is_plain && comparison.has(name)) {
            return orderings;
        }
        if (is_plain && comparison.has(std::string(name) + "u")) {
            return orderings | unordered;
        }
    }
    throw SyntaxError("the interpreter has no such comparison");
}

Operation decode_integer(const Syntax& syntax) {
    if (Operation packed = decode_packed(syntax)) {
        return packed;
    }
    if (syntax.types.empty()) {
        return {};
    }
    const Type type = syntax.type();
    if (syntax.name == "mov") {
        return decode_move(syntax, type);
    }
    if (syntax.name == "selp") {
        return lanewise<3>(syntax, [](Bits a, Bits b, Bits c) { return (c & 1) != 0 ? a : b; });
    }
    if (type.is_real() || syntax.has("sat") || syntax.has("cc")) {
        return {};
    }
    if (syntax.name == "setp") {
        return binary(syntax, [orderings = orderings_of(syntax)](Type of, Bits a, Bits b) {
            const Ordering unequal = is_less(of, a, b) ? below : above;
            return (orderings & (a == b ? equal : unequal)) != 0;
        });
    }
    const Operation arithmetic = decode_arithmetic(syntax, type);
    return arithmetic ? arithmetic : decode_logic(syntax, type);
}

}  // namespace polyglaze::test::ptx
