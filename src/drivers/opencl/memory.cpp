#include "drivers/opencl/memory.hpp"

#include "base/fail.hpp"

namespace polyglaze::opencl {
namespace {

cl_image_format image_format_of(const hal::Texture& texture) {
    constexpr std::array<cl_channel_order, 3> orders{CL_R, CL_RG, CL_RGBA};
    constexpr std::array<cl_channel_type, 12> types{
        CL_UNORM_INT8,  CL_SNORM_INT8,     CL_UNSIGNED_INT8,  CL_SIGNED_INT8,
        CL_UNORM_INT16, CL_SNORM_INT16,    CL_UNSIGNED_INT16, CL_SIGNED_INT16,
        CL_HALF_FLOAT,  CL_UNSIGNED_INT32, CL_SIGNED_INT32,   CL_FLOAT};
    return {orders.at(texture.channels / 2),
            types.at(static_cast<std::size_t>(texture.texel_type.value()))};
}

}  // namespace

DeviceMemory::DeviceMemory(const Context& context, const hal::Texture& texture)
    : texture_(texture) {
    const cl_image_format format = image_format_of(texture);
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D,
                              .image_width = texture.width,
                              .image_height = texture.height};
    cl_int status = CL_SUCCESS;
    buffer_ = Buffer(context->clCreateImage(context.get(), CL_MEM_READ_WRITE, &format, &shape,
                                            nullptr, &status));
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED || status == CL_INVALID_IMAGE_SIZE ||
        status == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR || status == CL_INVALID_OPERATION) {
        base::fail(ErrorCode::unsupported, "the device has no image of {}x{} in that format ({})",
                   texture.width, texture.height, status_name(status));
    }
    check(status, "clCreateImage");
}

PinnedMemory::PinnedMemory(const Context& context, std::shared_ptr<Timeline> mappings,
                           std::uint64_t bytes)
    : mappings_(std::move(mappings)),
      buffer_(create<Buffer>("clCreateBuffer", context->clCreateBuffer, context.get(),
                             CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr)) {
    const std::unique_lock turn = mappings_->turn();
    address_ = create<void*>("clEnqueueMapBuffer", context->clEnqueueMapBuffer,
                             mappings_->queue.get(), buffer_.get(), CL_TRUE,
                             CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
}

PinnedMemory::~PinnedMemory() {
    const std::unique_lock turn = mappings_->turn();
    const Queue& queue = mappings_->queue;
    queue->clEnqueueUnmapMemObject(queue.get(), buffer_.get(), address_, 0, nullptr, nullptr);
    queue->clFinish(queue.get());
}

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
