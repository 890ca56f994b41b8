#include "memory/memory_flags.hpp"

#include <bit>

namespace polyglaze::icd {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

}  // namespace

void require_consistent(cl_mem_flags flags) {
    const bool is_known = (flags & ~(kernel_access | host_access | host_pointer_flags)) == 0;
    const bool has_one_origin =
        (flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_pointer_flags) == CL_MEM_USE_HOST_PTR;
    require(is_known && has_one_origin, CL_INVALID_VALUE);
    require(std::popcount(flags & kernel_access) <= 1 && std::popcount(flags & host_access) <= 1,
            CL_INVALID_VALUE);
}

void require_consistent(cl_mem_flags flags, const void* host_pointer) {
    require_consistent(flags);
    require_list(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), host_pointer,
                 CL_INVALID_HOST_PTR);
}

cl_mem_flags inherit_flags(cl_mem_flags asked, cl_mem_flags of_parent) {
    require_consistent(asked);
    require((asked & host_pointer_flags) == 0, CL_INVALID_VALUE);
    const auto narrowed = [&](cl_mem_flags group) {
        const cl_mem_flags own = asked & group;
        const cl_mem_flags inherited = of_parent & group;
        const bool is_free = inherited == 0 || inherited == CL_MEM_READ_WRITE;
        require(own == 0 || own == inherited || is_free || own == CL_MEM_HOST_NO_ACCESS,
                CL_INVALID_VALUE);
        return own != 0 ? own : inherited;
    };
    return narrowed(kernel_access) | narrowed(host_access) | (of_parent & host_pointer_flags);
}

}  // namespace polyglaze::icd
