#include "memory/image_shape.hpp"

namespace polyglaze::icd {
namespace {

bool is_kind_of_image(cl_mem_object_type kind) {
    return kind >= CL_MEM_OBJECT_IMAGE2D && kind <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/// The number of stored channels. It is 0 for the padded orders, on whose size drivers do not
/// agree, and for those of later OpenCL versions.
std::size_t channels_in(cl_channel_order order) {
    switch (order) {
        case CL_R:
        case CL_A:
        case CL_INTENSITY:
        case CL_LUMINANCE:
        case CL_RGB:  // Its three channels are packed into one number.
        case CL_RGBx: return 1;
        case CL_RG:
        case CL_RA: return 2;
        case CL_RGBA:
        case CL_BGRA:
        case CL_ARGB: return 4;
        default: return 0;
    }
}

std::size_t bytes_of(cl_channel_type type) {
    switch (type) {
        case CL_SNORM_INT8:
        case CL_UNORM_INT8:
        case CL_SIGNED_INT8:
        case CL_UNSIGNED_INT8: return 1;
        case CL_SNORM_INT16:
        case CL_UNORM_INT16:
        case CL_SIGNED_INT16:
        case CL_UNSIGNED_INT16:
        case CL_HALF_FLOAT:
        case CL_UNORM_SHORT_565:
        case CL_UNORM_SHORT_555: return 2;
        case CL_SIGNED_INT32:
        case CL_UNSIGNED_INT32:
        case CL_FLOAT:
        case CL_UNORM_INT_101010: return 4;
        default: return 0;
    }
}

bool is_well_formed(const cl_image_format& format) {
    const auto [order, type] = format;
    const bool is_packed = type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010;
    return order >= CL_R && order <= CL_RGBx && bytes_of(type) > 0 &&
           is_packed == (order == CL_RGB || order == CL_RGBx);
}

std::size_t element_bytes_of(const cl_image_format& format) {
    const auto [order, type] = format;
    return is_well_formed(format) ? channels_in(order) * bytes_of(type) : 0;
}

Triple extent_of(const cl_image_desc& image) {
    switch (image.image_type) {
        case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {image.image_width, image.image_array_size, 1};
        case CL_MEM_OBJECT_IMAGE2D: return {image.image_width, image.image_height, 1};
        case CL_MEM_OBJECT_IMAGE2D_ARRAY:
            return {image.image_width, image.image_height, image.image_array_size};
        case CL_MEM_OBJECT_IMAGE3D:
            return {image.image_width, image.image_height, image.image_depth};
        default: return {image.image_width, 1, 1};
    }
}

Triple largest_extent(const Device& device, cl_mem_object_type kind) {
    const auto most = [&](cl_device_info what) { return device.property<std::size_t>(what); };
    if (kind == CL_MEM_OBJECT_IMAGE3D) {
        return {most(CL_DEVICE_IMAGE3D_MAX_WIDTH), most(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                most(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
    }
    const bool is_in_buffer = kind == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    return extent_of({.image_type = kind,
                      .image_width = most(is_in_buffer ? CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
                                                       : CL_DEVICE_IMAGE2D_MAX_WIDTH),
                      .image_height = most(CL_DEVICE_IMAGE2D_MAX_HEIGHT),
                      .image_array_size = most(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)});
}

std::vector<cl_image_format> formats_of(runtime::Device& real, cl_mem_object_type kind) {
    const opencl::Context& context = driver_of(real).context();
    const auto list = [&](cl_uint capacity, cl_image_format* formats, cl_uint* count) {
        opencl::check(context->clGetSupportedImageFormats(context.get(), CL_MEM_READ_WRITE, kind,
                                                          capacity, formats, count),
                      "clGetSupportedImageFormats");
    };
    cl_uint count = 0;
    list(0, nullptr, &count);
    std::vector<cl_image_format> formats(count);
    if (count > 0) {
        list(count, formats.data(), nullptr);
    }
    return formats;
}

}  // namespace

bool has_format(std::span<const cl_image_format> formats, const cl_image_format& format) {
    return std::ranges::any_of(formats, [&](const cl_image_format& other) {
        return other.image_channel_order == format.image_channel_order &&
               other.image_channel_data_type == format.image_channel_data_type;
    });
}

std::vector<cl_image_format> formats_of(const Device& device, cl_mem_object_type kind) {
    require(is_kind_of_image(kind), CL_INVALID_VALUE);
    if (device.property<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) {
        return {};
    }
    std::vector<cl_image_format> common = formats_of(*device.members().front(), kind);
    std::erase_if(common, [](const cl_image_format& own) { return element_bytes_of(own) == 0; });
    for (const runtime::DevicePtr& member : std::span(device.members()).subspan(1)) {
        const std::vector<cl_image_format> others = formats_of(*member, kind);
        std::erase_if(common, [&](const cl_image_format& own) { return !has_format(others, own); });
    }
    return common;
}

ImageShape::ImageShape(const cl_image_format* format, const cl_image_desc* description) {
    require(format != nullptr && is_well_formed(*format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    require(description != nullptr && is_kind_of_image(description->image_type) &&
                description->num_mip_levels == 0 && description->num_samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR);
    kind_ = description->image_type;
    format_ = *format;
    extent_ = extent_of(*description);
    element_bytes_ = element_bytes_of(format_);
    require(std::ranges::min(extent_) > 0, CL_INVALID_IMAGE_SIZE);
}

std::size_t ImageShape::bytes_in(const Triple& region) const {
    return element_bytes_ * region[0] * region[1] * region[2];
}

bool ImageShape::is_array() const {
    return kind_ == CL_MEM_OBJECT_IMAGE1D_ARRAY || kind_ == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

Box ImageShape::box(const std::size_t* origin, const std::size_t* region) const {
    const Box box{triple_at(origin), triple_at(region)};
    for (std::size_t axis = 0; axis < extent_.size(); ++axis) {
        range_within(box.origin[axis], box.region[axis], extent_[axis]);
    }
    return box;
}

Rectangle ImageShape::on_host(const Triple& region, std::size_t row_pitch,
                              std::size_t slice_pitch) const {
    const Triple bytes{region[0] * element_bytes_, region[1], region[2]};
    if (kind_ == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        return {{}, bytes, slice_pitch > 0 ? slice_pitch : row_pitch, 0};  // A layer is a row.
    }
    return {{}, bytes, row_pitch, has_slices() ? slice_pitch : 0};
}

std::size_t ImageShape::slice_pitch_of(const Rectangle& layout) const {
    if (kind_ == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        return layout.row_pitch;
    }
    return has_slices() ? layout.slice_pitch : 0;
}

cl_int ImageShape::error_on(const Device& device) const {
    if (device.property<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) {
        return CL_INVALID_OPERATION;
    }
    if (!std::ranges::equal(extent_, largest_extent(device, kind_), std::less_equal())) {
        return CL_INVALID_IMAGE_SIZE;
    }
    if (!has_format(formats_of(device, kind_), format_)) {
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    }
    const bool fits = bytes_in(extent_) <= device.limits().max_allocation;
    return fits ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

opencl::ImageDescriptor ImageShape::for_driver() const {
    return {kind_,
            format_.image_channel_order,
            format_.image_channel_data_type,
            {extent_[0], extent_[1], extent_[2]}};
}

}  // namespace polyglaze::icd
