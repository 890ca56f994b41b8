#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/types.hpp"

// Types and operands of LLVM IR, as text.

namespace polyglaze::compiler::llvm {

using ir::integer_of_size;
using ir::Scalar;

/// A scalar type, or a vector of any number of lanes. It formats as `<4 x float>`.
struct Type {
    Scalar scalar = Scalar::i32;
    std::uint32_t lanes = 1;

    std::uint64_t bytes() const { return ir::size_of(scalar) * lanes; }
    bool operator==(const Type& other) const = default;

    std::string text() const;

    /// As in the name of an overloaded intrinsic: `v4f32`.
    std::string suffix() const;
};

/// A value or a constant. It formats with its type, as an argument does: `i32 %t1`.
struct Operand {
    Type type;
    std::string name;
    std::optional<ir::Bits> constant = {};  ///< The bits of each lane, if all have the same.

    Scalar scalar() const { return type.scalar; }
    std::uint32_t lanes() const { return type.lanes; }
};

using Operands = std::vector<Operand>;

/// An address. It formats as `ptr %t1`.
struct Pointer {
    std::string name;
};

/// A constant with the same bits in every lane.
Operand constant_bits(Type type, ir::Bits bits);

/// The same, for a number of either kind.
Operand constant(Type type, double number);

/// A vector constant with the given bits in each lane.
Operand constant_vector(Scalar scalar, const std::vector<ir::Bits>& lanes);

/// The vector 0, step, 2 * step and so on.
Operand ramp(std::uint32_t lanes, std::uint32_t step);

inline Operand int32(std::int64_t number) {
    return constant_bits({Scalar::i32}, static_cast<ir::Bits>(number));
}

inline Operand int64(std::int64_t number) {
    return constant_bits({Scalar::i64}, static_cast<ir::Bits>(number));
}

}  // namespace polyglaze::compiler::llvm

template <>
struct fmt::formatter<polyglaze::compiler::llvm::Type> : fmt::formatter<std::string> {
    auto format(const polyglaze::compiler::llvm::Type& type, format_context& context) const {
        return formatter<std::string>::format(type.text(), context);
    }
};

template <>
struct fmt::formatter<polyglaze::compiler::llvm::Operand> : fmt::formatter<std::string> {
    auto format(const polyglaze::compiler::llvm::Operand& operand, format_context& context) const {
        return formatter<std::string>::format(
            fmt::format("{} {}", operand.type.text(), operand.name), context);
    }
};

template <>
struct fmt::formatter<polyglaze::compiler::llvm::Pointer> : fmt::formatter<std::string> {
    auto format(const polyglaze::compiler::llvm::Pointer& pointer, format_context& context) const {
        return formatter<std::string>::format(fmt::format("ptr {}", pointer.name), context);
    }
};
