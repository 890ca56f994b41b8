#include "dispatch/status.hpp"

namespace polyglaze::icd {

void fail_with(cl_int status) {
    throw opencl::StatusError(status, opencl::status_name(status));
}

cl_int status_of(const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const opencl::StatusError& failure) {
        return failure.status();
    } catch (const Error& other) {
        const bool is_out_of_memory =
            other.code() == ErrorCode::out_of_memory || other.code() == ErrorCode::limit_exceeded;
        return is_out_of_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
    } catch (const std::bad_alloc&) {
        return CL_OUT_OF_HOST_MEMORY;
    } catch (...) {
        return CL_OUT_OF_RESOURCES;
    }
}

}  // namespace polyglaze::icd
