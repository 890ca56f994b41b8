// Making images, and asking about them.

#include "dispatch/entry.hpp"
#include "memory/memory.hpp"
#include "memory/memory_flags.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

Rectangle layout_given_by(const cl_image_desc& description, const ImageShape& shape,
                          const void* host_pointer) {
    const std::size_t row = description.image_row_pitch;
    const std::size_t slice = shape.has_slices() ? description.image_slice_pitch : 0;
    const bool has_pixels = host_pointer != nullptr || shape.kind() == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    require(has_pixels || (row == 0 && slice == 0), CL_INVALID_IMAGE_DESCRIPTOR);
    require(row % shape.element_bytes() == 0, CL_INVALID_IMAGE_DESCRIPTOR);
    try {
        return shape.on_host(shape.extent(), row, slice);
    } catch (const opencl::StatusError&) {
        fail_with(CL_INVALID_IMAGE_DESCRIPTOR);
    }
}

runtime::BufferPtr storage_for(const ImageShape& shape) {
    const auto [width, height, depth] = shape.extent();
    const hal::Texture rows{.width = width,
                            .height = height * depth,
                            .channels = static_cast<int>(shape.element_bytes()),
                            .driver_shape = shape.for_driver().driver_shape()};
    return std::make_shared<runtime::Buffer>(shape.bytes_in(shape.extent()), nullptr, rows);
}

void copy_pixels(const runtime::BufferPtr& to, const std::byte* from, const Rectangle& layout) {
    const runtime::HostAccess packed(runtime::scheduler(), {to, runtime::Mode::overwrite});
    const std::size_t row_bytes = layout.region[0];
    for (std::size_t row = 0; row < layout.rows(); ++row) {
        std::memcpy(&packed.bytes()[row * row_bytes], from + layout.row(row).begin, row_bytes);
    }
}

void give_own_storage(MemoryTraits& image, const Rectangle& given, void* host_pointer) {
    image.storage = storage_for(*image.image);
    image.range = {0, image.storage->size()};
    if (host_pointer != nullptr) {
        copy_pixels(image.storage, static_cast<const std::byte*>(host_pointer), given);
    }
    if ((image.flags & CL_MEM_USE_HOST_PTR) != 0) {
        image.on_host = static_cast<std::byte*>(host_pointer);
        image.pixels_on_host = given;
    }
}

void place_in_buffer(MemoryTraits& image, cl_mem handle) {
    Memory& buffer = Memory::of(handle, CL_INVALID_IMAGE_DESCRIPTOR);
    const MemoryTraits& whole = buffer.traits();
    const std::size_t bytes = image.image->bytes_in(image.image->extent());
    require(!whole.image && whole.context == image.context && bytes <= buffer.size(),
            CL_INVALID_IMAGE_DESCRIPTOR);
    image.flags = inherit_flags(image.flags, whole.flags);
    image.parent = buffer.shared_from_this();
    image.storage = whole.storage;
    image.range = runtime::Range{0, bytes}.shifted(whole.range.begin);
    image.on_host = whole.on_host;
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host_pointer) {
    MemoryTraits image{Context::of(context).shared_from_this(), flags};
    require_consistent(flags, host_pointer);
    const ImageShape& shape = image.image.emplace(format, description);
    image.device_errors =
        DeviceErrors(*image.context, [&](const Device& device) { return shape.error_on(device); });
    const Rectangle given = layout_given_by(*description, shape, host_pointer);
    image.pixels_on_host = shape.on_host(shape.extent(), 0, 0);
    if (shape.kind() == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        place_in_buffer(image, description->buffer);
    } else {
        require(description->buffer == nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
        give_own_storage(image, given, host_pointer);
    }
    return Memory::create(std::move(image));
}

/// OpenCL 1.1 has no image descriptor, so it reports a wrong one as a wrong size.
cl_mem create_legacy_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc& description, void* host_pointer) {
    try {
        return create_image(context, flags, format, &description, host_pointer);
    } catch (const opencl::StatusError& error) {
        require(error.status() != CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_SIZE);
        throw;
    }
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       std::size_t width, std::size_t height, std::size_t row_pitch,
                       void* host_pointer) {
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
    return create_legacy_image(context, flags, format, description, host_pointer);
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       std::size_t width, std::size_t height, std::size_t depth,
                       std::size_t row_pitch, std::size_t slice_pitch, void* host_pointer) {
    const cl_image_desc description{
        CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
    return create_legacy_image(context, flags, format, description, host_pointer);
}

void list_formats(cl_context handle, cl_mem_flags flags, cl_mem_object_type kind, cl_uint capacity,
                  cl_image_format* list, cl_uint* count) {
    const Context& context = Context::of(handle);
    require_consistent(flags);
    require(capacity > 0 || list == nullptr, CL_INVALID_VALUE);
    std::vector<cl_image_format> of_any;
    for (const Device* device : context.devices()) {
        for (const cl_image_format& format : formats_of(*device, kind)) {
            if (!has_format(of_any, format)) {
                of_any.push_back(format);
            }
        }
    }
    copy_list_to<cl_image_format>(of_any, capacity, list, count);
}

InfoValue image_info(cl_mem handle, cl_image_info what) {
    const MemoryTraits& traits = Memory::of(handle).traits();
    require(traits.image.has_value(), CL_INVALID_MEM_OBJECT);
    const ImageShape& shape = *traits.image;
    const auto [width, height, depth] = shape.extent();
    const bool is_3d = shape.kind() == CL_MEM_OBJECT_IMAGE3D;
    const bool has_height = is_3d || shape.kind() == CL_MEM_OBJECT_IMAGE2D ||
                            shape.kind() == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const std::size_t layers = has_height ? depth : height;
    const auto size = InfoValue::of<std::size_t>;
    switch (what) {
        case CL_IMAGE_FORMAT: return InfoValue::of<cl_image_format>(shape.format());
        case CL_IMAGE_ELEMENT_SIZE: return size(shape.element_bytes());
        case CL_IMAGE_ROW_PITCH: return size(traits.pixels_on_host->row_pitch);
        case CL_IMAGE_SLICE_PITCH: return size(shape.slice_pitch_of(*traits.pixels_on_host));
        case CL_IMAGE_WIDTH: return size(width);
        case CL_IMAGE_HEIGHT: return size(has_height ? height : 0);
        case CL_IMAGE_DEPTH: return size(is_3d ? depth : 0);
        case CL_IMAGE_ARRAY_SIZE: return size(shape.is_array() ? layers : 0);
        case CL_IMAGE_BUFFER:
            return InfoValue::of<cl_mem>(traits.parent ? traits.parent->handle() : nullptr);
        case CL_IMAGE_NUM_MIP_LEVELS:
        case CL_IMAGE_NUM_SAMPLES: return InfoValue::of<cl_uint>(0);
        default: fail_with(CL_INVALID_VALUE);
    }
}

}  // namespace

void add_image_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateImage, create_image);
    POLYGLAZE_DISPATCH(clCreateImage2D, create_image_2d);
    POLYGLAZE_DISPATCH(clCreateImage3D, create_image_3d);
    POLYGLAZE_DISPATCH(clGetSupportedImageFormats, list_formats);
    POLYGLAZE_DISPATCH(clGetImageInfo, image_info);
}

}  // namespace polyglaze::icd
