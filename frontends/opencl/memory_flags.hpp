#pragma once

#include "status.hpp"

namespace polyglaze::icd {

inline constexpr cl_mem_flags host_pointer_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void require_consistent(cl_mem_flags flags);

/// The same, and that there is a pointer just when the flags speak of one.
void require_consistent(cl_mem_flags flags, const void* host_pointer);

/// For a sub-buffer, or an image in a buffer. It can only narrow what its parent allows.
cl_mem_flags inherit_flags(cl_mem_flags asked, cl_mem_flags of_parent);

}  // namespace polyglaze::icd
