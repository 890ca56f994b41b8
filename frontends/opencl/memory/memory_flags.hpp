#pragma once

#include "dispatch/status.hpp"

// Checks of `cl_mem_flags`.

namespace polyglaze::icd {

inline constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Raises `CL_INVALID_VALUE` for flags that are unknown, or that exclude each other.
void require_consistent(cl_mem_flags flags);

/// Also checks that there is a host pointer if, and only if, the flags need one.
void require_consistent(cl_mem_flags flags, const void* host_pointer);

/// The flags of a sub-buffer, or of an image in a buffer. They can only narrow what the parent
/// allows.
cl_mem_flags inherit_flags(cl_mem_flags asked, cl_mem_flags of_parent);

}  // namespace polyglaze::icd
