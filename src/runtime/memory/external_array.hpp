#pragma once

#include <cstdint>

#include "base/strided_array.hpp"
#include "polyglaze/native.hpp"

// Which bytes of the application's buffer, or around its pointer, an array takes.

namespace polyglaze::runtime {

/// The stride that a field of a `NativeView` or a `NativeArray` stands for.
constexpr std::int64_t stride_meant_by(std::int64_t field, std::int64_t usual) {
    if (field == zero_stride) {
        return 0;
    }
    return field == 0 ? usual : field;
}

/// Returns how many bytes to import, from the start of the view's object, for an array whose first
/// element is at the view's `offset`. Raises `invalid_argument` if the array starts before the
/// object.
///
/// A raw address has no start, so the view's handle is moved to the array's lowest byte, and down
/// to an alignment that suits any access. The offset makes up for that.
std::uint64_t locate_external_array(NativeView& view, const base::StridedArray& array);

}  // namespace polyglaze::runtime
