#pragma once

#include <exception>

#include "drivers/opencl/api.hpp"

// Error handling. A call fails by raising an exception, which its entry point turns into an OpenCL
// status code.

namespace polyglaze::icd {

[[noreturn]] void fail_with(cl_int status);

inline void require(bool condition, cl_int status) {
    if (!condition) {
        fail_with(status);
    }
}

inline void require_success(cl_int status) {
    require(status == CL_SUCCESS, status);
}

/// Checks that there is no user data without a callback.
template <class Callback>
void require_callback_for(const void* user_data, Callback callback) {
    require(callback != nullptr || user_data == nullptr, CL_INVALID_VALUE);
}

/// Checks a count and a pointer, of which both or neither must be given.
inline void require_list(std::size_t count, const void* list, cl_int status = CL_INVALID_VALUE) {
    require((count == 0) == (list == nullptr), status);
}

/// The OpenCL status code for any exception.
cl_int status_of(const std::exception_ptr& error) noexcept;

}  // namespace polyglaze::icd
