#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "module.hpp"

// An instruction as it is written, and the functions that turn one into an `Operation`.

namespace polyglaze::test::ptx {

/// A type such as `.s32`. A predicate is one untyped bit.
struct Type {
    char kind = 'b';  ///< 'b', 'u', 's' or 'f'.
    unsigned bits = 0;

    /// Takes a name without its dot.
    static std::optional<Type> named(std::string_view name);

    bool is_real() const { return kind == 'f'; }
    bool is_signed() const { return kind == 's'; }

    /// The type's bits of a register, extended to 64. The register's other bits may be anything.
    std::uint64_t read(std::uint64_t contents) const {
        const unsigned unused = 64 - bits;
        const std::uint64_t high = contents << unused;
        return is_signed() ? static_cast<std::int64_t>(high) >> unused : high >> unused;
    }
};

struct Operand {
    std::vector<Register> elements;  ///< Several for `{a, b}` and for `a|b`.
    std::uint64_t offset = 0;        ///< For an address.
    bool is_negated = false;
};

struct Syntax {
    std::string_view name;
    std::vector<std::string_view> modifiers;  ///< Without their dots, and without the types.
    std::vector<Type> types;
    std::vector<Operand> operands;

    bool has(std::string_view modifier) const {
        return std::ranges::find(modifiers, modifier) != modifiers.end();
    }

    // These raise `SyntaxError` if there is none.
    Type type(std::size_t index = 0) const;
    const Operand& operand(std::size_t index) const;
    Register operator[](std::size_t index) const { return operand(index).elements.front(); }
};

// Each returns an empty function for an instruction that is not of its kind.
Operation decode_integer(const Syntax& syntax);
Operation decode_real(const Syntax& syntax);
Operation decode_conversion(const Syntax& syntax);
Operation decode_access(const Syntax& syntax);
Operation decode_warp_wide(const Syntax& syntax);

}  // namespace polyglaze::test::ptx
