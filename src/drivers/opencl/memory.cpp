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

ImageDescriptor image_for(const hal::Texture& texture) {
    if (texture.driver_shape) {
        return ImageDescriptor::from(*texture.driver_shape);
    }
    const auto [order, type] = image_format_of(texture);
    return {CL_MEM_OBJECT_IMAGE2D, order, type, {texture.width, texture.height, 1}};
}

/// `pixels` is the buffer behind a 1D image, or else null.
Buffer create_image(cl_context context, const ImageDescriptor& image, cl_mem pixels) {
    const auto [width, height, depth] = image.extent;
    const cl_image_format format{image.channel_order, image.channel_type};
    cl_image_desc shape{.image_type = image.kind, .image_width = width};
    shape.buffer = pixels;
    if (image.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        shape.image_array_size = height;
    } else if (image.kind != CL_MEM_OBJECT_IMAGE1D && pixels == nullptr) {
        shape.image_height = height;
        shape.image_depth = image.kind == CL_MEM_OBJECT_IMAGE3D ? depth : 0;
        shape.image_array_size = image.kind == CL_MEM_OBJECT_IMAGE2D_ARRAY ? depth : 0;
    }
    cl_int status = CL_SUCCESS;
    Buffer made(
        api(context).clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, &status));
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED || status == CL_INVALID_IMAGE_SIZE ||
        status == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR || status == CL_INVALID_OPERATION) {
        base::fail(ErrorCode::unsupported, "the device has no image of {}x{} in that format ({})",
                   width, height, status_name(status));
    }
    check(status, "clCreateImage");
    return made;
}

Buffer create_window(const Buffer& whole, const Window& window) {
    Buffer part = whole;
    if (window.offset > 0 || !window.image) {
        const cl_buffer_region region{window.offset, window.bytes};
        // The application's buffer may be read-only or write-only, and a part must not allow more.
        constexpr cl_mem_flags inherited = 0;
        part = create<Buffer>("clCreateSubBuffer", whole->clCreateSubBuffer, whole.get(), inherited,
                              CL_BUFFER_CREATE_TYPE_REGION, &region);
    }
    auto* const context = query<cl_context>(whole->clGetMemObjectInfo, whole.get(), CL_MEM_CONTEXT);
    return window.image ? create_image(context, *window.image, part.get()) : part;
}

}  // namespace

DeviceMemory::DeviceMemory(const Context& context, const hal::Texture& texture)
    : buffer_(create_image(context.get(), image_for(texture), nullptr)), texture_(texture) {}

DeviceMemory::~DeviceMemory() {
    drop_idle_windows();
}

/// Releases unused windows, the newest first: NVIDIA's driver crashes if a sub-buffer is released
/// before a later one that overlaps it.
void DeviceMemory::drop_idle_windows() {
    while (!windows_.empty() && windows_.back().second.use_count() == 1) {
        windows_.pop_back();
    }
}

std::shared_ptr<DeviceMemory> DeviceMemory::window(const Window& window) {
    constexpr std::size_t cache_size = 64;
    const std::scoped_lock lock(windows_mutex_);
    for (const auto& [made_for, memory] : windows_) {
        if (made_for == window) {
            return memory;
        }
    }
    if (windows_.size() >= cache_size) {
        drop_idle_windows();
    }
    auto memory = std::make_shared<DeviceMemory>(create_window(buffer_, window));
    windows_.emplace_back(window, memory);
    return memory;
}

PinnedMemory::PinnedMemory(const Context& context, std::shared_ptr<Timeline> mappings,
                           std::uint64_t bytes)
    : mappings_(std::move(mappings)),
      buffer_(create<Buffer>("clCreateBuffer", context->clCreateBuffer, context.get(),
                             CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr)) {
    const std::unique_lock lock = mappings_->lock();
    address_ = create<void*>("clEnqueueMapBuffer", context->clEnqueueMapBuffer,
                             mappings_->queue.get(), buffer_.get(), CL_TRUE,
                             CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
}

PinnedMemory::~PinnedMemory() {
    if (os::are_drivers_forbidden()) {
        return;
    }
    const std::unique_lock lock = mappings_->lock();
    const Queue& queue = mappings_->queue;
    queue->clEnqueueUnmapMemObject(queue.get(), buffer_.get(), address_, 0, nullptr, nullptr);
    queue->clFinish(queue.get());
}

void require_buffer_kind(NativeKind kind) {
    if (kind != NativeKind::opencl_buffer) {
        base::fail(ErrorCode::invalid_argument, "an OpenCL device takes only a cl_mem");
    }
}

std::unique_ptr<DeviceMemory> import_buffer(const Context& context, const NativeView& view,
                                            std::uint64_t bytes) {
    require_buffer_kind(view.kind);
    if (view.handle == 0) {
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
