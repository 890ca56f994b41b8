#pragma once

#include <optional>

#include "compute/view.hpp"
#include "runtime/scheduling/task.hpp"

// A kernel that copies between arrays of any strides. Drivers copy only rectangles of rows, and a
// flipped or transposed array would take a command for each element or each row.

namespace polyglaze::compute {

/// Returns a task whose accesses are the destination and then the source, or nothing if the arrays
/// are too large for the kernel's 32-bit indices. The layouts must have the same shape.
std::optional<runtime::Task> strided_copy_task(const runtime::DevicePtr& device, const Layout& to,
                                               const Layout& from);

}  // namespace polyglaze::compute
