#pragma once

#include <functional>

#include "compiler/frontend/spirv/definitions.hpp"

namespace polyglaze::spirv {

/// Where an object lies in a uniform block or a storage block. SPIR-V expresses std140 and std430
/// as decorations, which this follows. An object without them is tightly packed. A boolean takes
/// four bytes.
struct ObjectLayout {
    const Type* type = nullptr;
    std::uint64_t offset = 0;

    // From the decorations of the struct member that holds the object.
    std::uint32_t matrix_stride = 0;
    bool is_row_major = false;

    /// The bytes from each element, column or component to the next.
    std::uint64_t stride() const;

    /// The layout of an element, a column, a component or a member.
    ObjectLayout part(std::uint32_t index) const;

    /// Where its last scalar ends. An array that is sized at run time counts as empty.
    std::uint64_t end() const;

    /// Visits the scalars in the order in which the type flattens.
    void for_each_scalar(const std::function<void(const ObjectLayout&)>& visit) const;
};

}  // namespace polyglaze::spirv
