#pragma once

#include "devices/device.hpp"
#include "drivers/opencl/image.hpp"
#include "memory/rectangle.hpp"

namespace polyglaze::icd {

/// A box of pixels in an image. An array's layers take the first axis that is free.
struct Box {
    Triple origin{};
    Triple region{};
};

/// The kind, format and size of an image.
class ImageShape {
public:
    /// Makes all the checks that depend neither on a device nor on memory.
    ImageShape(const cl_image_format* format, const cl_image_desc* description);

    cl_mem_object_type kind() const { return kind_; }
    const cl_image_format& format() const { return format_; }
    const Triple& extent() const { return extent_; }
    std::size_t element_bytes() const { return element_bytes_; }
    std::size_t bytes_in(const Triple& region) const;

    bool is_array() const;
    bool has_slices() const { return is_array() || kind_ == CL_MEM_OBJECT_IMAGE3D; }

    /// Raises `CL_INVALID_VALUE` unless the box is within the image.
    Box box(const std::size_t* origin, const std::size_t* region) const;

    /// Where pixels lie in host memory for which the application has given those pitches.
    Rectangle on_host(const Triple& region, std::size_t row_pitch, std::size_t slice_pitch) const;

    /// The reverse: what OpenCL calls the slice pitch of such memory.
    std::size_t slice_pitch_of(const Rectangle& layout) const;

    /// The reason why the device cannot hold such an image, or else `CL_SUCCESS`.
    cl_int error_on(const Device& device) const;

    opencl::ImageDescriptor for_driver() const;

private:
    cl_mem_object_type kind_;
    cl_image_format format_;
    Triple extent_;
    std::size_t element_bytes_;
};

bool has_format(std::span<const cl_image_format> formats, const cl_image_format& format);

/// The formats that all of the device's members have. Raises `CL_INVALID_VALUE` if `kind` is not a
/// kind of image.
std::vector<cl_image_format> formats_of(const Device& device, cl_mem_object_type kind);

}  // namespace polyglaze::icd
