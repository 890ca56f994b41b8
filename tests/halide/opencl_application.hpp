#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>

#include "halide_case.hpp"

extern "C" int halide_acquire_cl_context(void* user_context, cl_context* context,
                                         cl_command_queue* queue, bool create);

namespace halide_test {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

template <class Handle, class Query>
cl_uint references_to(Handle handle, Query query, cl_uint what) {
    cl_uint count = 0;
    EXPECT_EQ(query(handle, what, sizeof count, &count, nullptr), CL_SUCCESS);
    return count;
}

}  // namespace halide_test
