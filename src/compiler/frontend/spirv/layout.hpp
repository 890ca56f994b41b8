#pragma once

#include <functional>

#include "compiler/frontend/spirv/definitions.hpp"

namespace polyglaze::spirv {

/// An object in a block of memory. It lies as its decorations say, which is how std140 and std430
/// arrive here, and without any it is tightly packed. A boolean takes four bytes.
struct Placed {
    const Type* type = nullptr;
    std::uint64_t offset = 0;

    // From the struct member that it is, or is part of.
    std::uint32_t matrix_stride = 0;
    bool is_row_major = false;

    /// The bytes from each element, column or component to the next.
    std::uint64_t stride() const;

    Placed part(std::uint32_t index) const;

    /// Where its last scalar ends. An array that is sized at run time counts as empty.
    std::uint64_t end() const;

    /// In the order in which the type flattens.
    void for_each_scalar(const std::function<void(const Placed&)>& visit) const;
};

}  // namespace polyglaze::spirv
