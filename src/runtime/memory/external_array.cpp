#include "runtime/memory/external_array.hpp"

#include "base/fail.hpp"

namespace polyglaze::runtime {
namespace {

/// The widest access of any kernel. Allocations are aligned to more, so rounding an address down to
/// this stays within its allocation.
constexpr std::uintptr_t import_alignment = 16;

}  // namespace

std::uint64_t locate_external_array(NativeView& view, const base::StridedArray& array) {
    constexpr std::int64_t max_offset = base::StridedArray::max_span;
    array.require_plausible();
    if (view.offset > max_offset || view.offset < -max_offset) {
        base::fail(ErrorCode::invalid_argument, "an offset of {} bytes is beyond any memory",
                   view.offset);
    }
    const auto [first, end] = array.span();
    if (view.kind == NativeKind::cuda_pointer) {
        if (view.handle == 0) {
            base::fail(ErrorCode::invalid_argument, "the device pointer is null");
        }
        const std::uintptr_t first_element = view.handle + view.offset;
        view.handle = (first_element + first) / import_alignment * import_alignment;
        view.offset = static_cast<std::int64_t>(first_element - view.handle);
    }
    if (view.offset + first < 0) {
        base::fail(ErrorCode::invalid_argument,
                   "the view starts before its buffer: it needs an offset of {} or more, not {}",
                   -first, view.offset);
    }
    return view.offset + end;
}

}  // namespace polyglaze::runtime
