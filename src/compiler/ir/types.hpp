#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string_view>

// The scalar types of the IR, and how their values are represented on the host.

namespace polyglaze::ir {

/// An integer type has no sign: each operation says whether it reads its operands as signed.
enum class Scalar : std::uint8_t { boolean, i8, i16, i32, i64, f16, f32, f64 };

/// A scalar's bit pattern, zero-extended to 64 bits.
using Bits = std::uint64_t;

/// A set of scalar types.
class TypeSet {
public:
    constexpr TypeSet() = default;
    constexpr TypeSet(std::initializer_list<Scalar> types) {
        for (const Scalar type : types) {
            mask_ |= 1U << static_cast<unsigned>(type);
        }
    }

    constexpr bool contains(Scalar type) const { return (mask_ & TypeSet{type}.mask_) != 0; }
    constexpr int size() const { return std::popcount(mask_); }

    /// The first type of a set that is not empty.
    constexpr Scalar front() const { return static_cast<Scalar>(std::countr_zero(mask_)); }

    constexpr TypeSet operator|(TypeSet other) const {
        other.mask_ |= mask_;
        return other;
    }

    /// The types of this set that are not in `other`.
    constexpr TypeSet operator-(TypeSet other) const {
        other.mask_ = mask_ & ~other.mask_;
        return other;
    }

private:
    unsigned mask_ = 0;
};

inline constexpr TypeSet integer_types{Scalar::i8, Scalar::i16, Scalar::i32, Scalar::i64};
inline constexpr TypeSet real_types{Scalar::f16, Scalar::f32, Scalar::f64};
inline constexpr TypeSet all_types = TypeSet{Scalar::boolean} | integer_types | real_types;

/// The types that 32-bit arithmetic can emulate on a device that lacks them.
inline constexpr TypeSet narrow_types{Scalar::i8, Scalar::i16, Scalar::f16};

constexpr bool is_integer(Scalar type) {
    return integer_types.contains(type);
}

/// Whether it is a floating-point type.
constexpr bool is_real(Scalar type) {
    return real_types.contains(type);
}

/// In bytes.
std::uint64_t size_of(Scalar type);

/// The number of bits that a value uses, which is 1 for a boolean.
unsigned bit_width(Scalar type);

/// The integer type with so many bytes: 1, 2, 4 or 8.
Scalar integer_of_size(std::uint64_t bytes);

/// The name that the printer uses, such as "f32".
std::string_view name_of(Scalar type);

/// Keeps the low bits that fit the type.
Bits truncate(Scalar type, Bits bits);

/// Reads an integer as a two's complement number.
std::int64_t signed_of(Scalar type, Bits bits);

constexpr Bits bits_of(float number) {
    return std::bit_cast<std::uint32_t>(number);
}
constexpr Bits bits_of(double number) {
    return std::bit_cast<Bits>(number);
}

/// The number that a value of a floating-point type stands for.
double real_of(Scalar type, Bits bits);

/// Rounds `number` to a floating-point type, with ties to even. A half is rounded from a float.
Bits real_bits(Scalar type, double number);

}  // namespace polyglaze::ir
