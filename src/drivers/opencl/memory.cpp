#include "drivers/opencl/memory.hpp"

#include "base/fail.hpp"

namespace polyglaze::opencl {

std::unique_ptr<hal::Memory> wrap_buffer(const Context& context, const NativeView& view,
                                         std::uint64_t bytes) {
    if (view.kind != NativeKind::opencl_buffer || view.handle == 0) {
        base::fail(ErrorCode::invalid_argument, "an OpenCL device takes a cl_mem that is not null");
    }
    auto* const buffer = reinterpret_cast<cl_mem>(view.handle);  // NOLINT(*-int-to-ptr)
    const auto get = api(buffer).clGetMemObjectInfo;
    if (query<cl_context>(get, buffer, CL_MEM_CONTEXT) != context.get()) {
        base::fail(ErrorCode::invalid_argument, "the cl_mem belongs to another context");
    }
    if (query<cl_mem_object_type>(get, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
        base::fail(ErrorCode::invalid_argument, "the cl_mem is an image, not a buffer");
    }
    if (const auto size = query<std::size_t>(get, buffer, CL_MEM_SIZE); size < bytes) {
        base::fail(ErrorCode::invalid_argument, "the cl_mem has {} bytes, and the view needs {}",
                   size, bytes);
    }
    return std::make_unique<DeviceMemory>(buffer);
}

}  // namespace polyglaze::opencl
