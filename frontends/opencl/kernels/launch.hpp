#pragma once

#include "kernels/kernel.hpp"
#include "queues/request.hpp"

namespace polyglaze::icd {

/// The work-items of a launch, as the application gives them. `offset` and `local` may be null.
struct NdRange {
    cl_uint dimensions = 1;
    const std::size_t* offset = nullptr;
    const std::size_t* global = nullptr;
    const std::size_t* local = nullptr;
};

/// Checks a launch, and makes a task of each part that the scheduler is to place.
Command launch_command(const Request& request, cl_command_type type, Kernel& kernel,
                       const NdRange& items);

}  // namespace polyglaze::icd
