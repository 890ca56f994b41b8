#pragma once

#include <exception>

#include "drivers/opencl/api.hpp"

// A call fails by raising. Its entry point turns that into OpenCL's code.

namespace polyglaze::icd {

[[noreturn]] void refuse(cl_int status);

inline void require(bool condition, cl_int status) {
    if (!condition) {
        refuse(status);
    }
}

inline void require_success(cl_int status) {
    require(status == CL_SUCCESS, status);
}

/// For the calls whose callback is optional: without one, there must be no data for it.
template <class Callback>
void require_callback_for(const void* user_data, Callback callback) {
    require(callback != nullptr || user_data == nullptr, CL_INVALID_VALUE);
}

/// For the many pairs of a count and a pointer of which both or neither must be given.
inline void require_list(std::size_t count, const void* list, cl_int status = CL_INVALID_VALUE) {
    require((count == 0) == (list == nullptr), status);
}

cl_int status_of(const std::exception_ptr& error) noexcept;

}  // namespace polyglaze::icd
