#include "opencl/memory_layouts.hpp"

#include "base/fail.hpp"
#include "compute/transfers.hpp"
#include "drivers/opencl/memory.hpp"
#include "opencl/contexts.hpp"

namespace polyglaze::halide {
namespace {

cl_mem memory_named(std::uint64_t handle) {
    if (handle == 0) {
        base::fail(ErrorCode::invalid_argument, "the cl_mem is null");
    }
    return reinterpret_cast<cl_mem>(handle);  // NOLINT(*-int-to-ptr)
}

Wrapped take_ownership(cl_mem memory, Arrangement arrangement) {
    return {
        std::make_unique<opencl::DeviceMemory>(opencl::Buffer(memory), arrangement.shape.texture),
        std::move(arrangement)};
}

Arrangement arrange_cl_buffer(const halide_buffer_t& buffer, const hal::Description& /*device*/) {
    return mirror_host(buffer, buffer.type.bytes());
}

Wrapped wrap_cl_buffer(Queue& queue, const halide_buffer_t& buffer, std::uint64_t handle) {
    cl_mem memory = memory_named(handle);
    Arrangement arrangement = arrange_cl_buffer(buffer, queue.info());
    // Called only for the driver's checks. Its result would hold a reference of its own, so it is
    // dropped.
    queue.driver().import_memory(
        {NativeView{NativeKind::opencl_buffer, handle}, arrangement.shape.bytes});
    return take_ownership(memory, std::move(arrangement));
}

cl_channel_type channel_type_of(const halide_type_t& type) {
    constexpr std::array<std::array<cl_channel_type, 3>, 3> by_code_and_size{
        {{CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32},
         {CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32},
         {0, CL_HALF_FLOAT, CL_FLOAT}}};
    const bool is_known = type.code <= halide_type_t::floating_point && type.bytes() <= 4;
    const cl_channel_type found =
        is_known ? by_code_and_size.at(type.code).at(type.bytes() / 2) : 0;
    if (found == 0) {
        base::fail(ErrorCode::unsupported, "an OpenCL image has no such elements of {} bits",
                   type.bits);
    }
    return found;
}

Arrangement arrange_cl_image(const halide_buffer_t& buffer, const hal::Description& device) {
    constexpr std::array<cl_mem_object_type, 3> kinds{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                      CL_MEM_OBJECT_IMAGE3D};
    if (buffer.dimensions < 1 || buffer.dimensions > 3) {
        base::fail(ErrorCode::unsupported, "an OpenCL image has 1 to 3 dimensions, not {}",
                   buffer.dimensions);
    }
    ElementLayout layout = ElementLayout::of(buffer).packed();
    opencl::ImageDescriptor image{kinds.at(buffer.dimensions - 1), CL_R,
                                  channel_type_of(buffer.type)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        image.extent.at(axis) = layout.extent(axis);
    }
    const std::size_t size = buffer.type.bytes();
    compute::require_allocatable(layout.count() * size, device);  // NVIDIA notices only at its use.
    const hal::Texture rows{.width = image.extent[0],
                            .height = image.extent[1] * image.extent[2],
                            .channels = static_cast<int>(size),
                            .driver_shape = image.driver_shape()};
    return {{layout.count() * size, rows}, size, std::move(layout)};
}

/// OpenCL gives 0 for an axis that the image lacks, and this gives 1.
std::uint64_t size_in_image(cl_mem image, cl_image_info what) {
    const auto size = opencl::query<std::size_t>(opencl::api(image).clGetImageInfo, image, what);
    return std::max<std::uint64_t>(size, 1);
}

std::array<std::uint64_t, 3> extent_of_image(cl_mem image) {
    return {size_in_image(image, CL_IMAGE_WIDTH), size_in_image(image, CL_IMAGE_HEIGHT),
            size_in_image(image, CL_IMAGE_DEPTH)};
}

Wrapped wrap_cl_image(Queue& queue, const halide_buffer_t& buffer, std::uint64_t handle) {
    cl_mem memory = memory_named(handle);
    const cl_icd_dispatch& cl = opencl::api(memory);
    Arrangement arrangement = arrange_cl_image(buffer, queue.info());
    const auto wanted = opencl::ImageDescriptor::from(*arrangement.shape.texture->driver_shape);
    auto* const context = opencl::query<cl_context>(cl.clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
    if (context != OpenClQueue::of(queue).context()) {
        base::fail(ErrorCode::invalid_argument, "the cl_mem belongs to another context");
    }
    const auto kind = opencl::query<cl_mem_object_type>(cl.clGetMemObjectInfo, memory, CL_MEM_TYPE);
    if (kind != wanted.kind || extent_of_image(memory) != wanted.extent ||
        size_in_image(memory, CL_IMAGE_ELEMENT_SIZE) != arrangement.stored_size) {
        base::fail(ErrorCode::invalid_argument,
                   "the cl_mem is no image with the buffer's dimensions, extents and element size");
    }
    return take_ownership(memory, std::move(arrangement));
}

}  // namespace

const MemoryLayout opencl_buffers{arrange_cl_buffer, wrap_cl_buffer};
const MemoryLayout opencl_images{
    .arrange = arrange_cl_image, .wrap = wrap_cl_image, .is_texture = true};

}  // namespace polyglaze::halide
