// The commands that read, write, copy and fill images.

#include "memory/transfers.hpp"

namespace polyglaze::icd {
namespace {

Rectangle layout_for(const ImageShape& shape, const Box& box, std::size_t row_pitch,
                     std::size_t slice_pitch, const void* pointer) {
    require(pointer != nullptr && (slice_pitch == 0 || shape.has_slices()), CL_INVALID_VALUE);
    return shape.on_host(box.region, row_pitch, slice_pitch);
}

void enqueue_image_read(Request& request, cl_mem handle, cl_bool blocking,
                        const std::size_t* origin, const std::size_t* region, std::size_t row_pitch,
                        std::size_t slice_pitch, void* to) {
    Memory& image = request.image(handle);
    const Box box = image.image()->box(origin, region);
    const Rectangle layout = layout_for(*image.image(), box, row_pitch, slice_pitch, to);
    image.require_readable_by_host();
    request.submit(read_pixels(request, CL_COMMAND_READ_IMAGE, image, box, layout, to), blocking);
}

void enqueue_image_write(Request& request, cl_mem handle, cl_bool blocking,
                         const std::size_t* origin, const std::size_t* region,
                         std::size_t row_pitch, std::size_t slice_pitch, const void* from) {
    Memory& image = request.image(handle);
    const Box box = image.image()->box(origin, region);
    const Rectangle layout = layout_for(*image.image(), box, row_pitch, slice_pitch, from);
    image.require_writable_by_host();
    request.submit(write_pixels(request, CL_COMMAND_WRITE_IMAGE, image, box, layout, from),
                   blocking);
}

void enqueue_image_fill(Request& request, cl_mem handle, const void* color,
                        const std::size_t* origin, const std::size_t* region) {
    Memory& image = request.image(handle);
    require(color != nullptr, CL_INVALID_VALUE);
    const Box box = image.image()->box(origin, region);
    cl_uint4 kept{};
    std::memcpy(&kept, color, sizeof kept);
    const auto fill = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueFillImage, vendor.memory[0], &kept,
                              box.origin.data(), box.region.data());
    };
    request.submit(
        vendor_command(request, CL_COMMAND_FILL_IMAGE, {written_pixels(image, box)}, fill));
}

bool boxes_overlap(const Box& one, const Box& other) {
    bool meets = true;
    for (std::size_t axis = 0; axis < one.origin.size(); ++axis) {
        meets &= one.origin[axis] < other.origin[axis] + other.region[axis] &&
                 other.origin[axis] < one.origin[axis] + one.region[axis];
    }
    return meets;
}

void enqueue_image_copy(Request& request, cl_mem source_handle, cl_mem target_handle,
                        const std::size_t* source_origin, const std::size_t* target_origin,
                        const std::size_t* region) {
    Memory& source = request.image(source_handle);
    Memory& target = request.image(target_handle);
    require(has_format({&source.image()->format(), 1}, target.image()->format()),
            CL_IMAGE_FORMAT_MISMATCH);
    const Box from = source.image()->box(source_origin, region);
    const Box to = target.image()->box(target_origin, region);
    require(&source != &target || !boxes_overlap(from, to), CL_MEM_COPY_OVERLAP);
    const auto copy = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueCopyImage, vendor.memory[0],
                              vendor.memory[1], from.origin.data(), to.origin.data(),
                              from.region.data());
    };
    request.submit(vendor_command(request, CL_COMMAND_COPY_IMAGE,
                                  {{&source}, written_pixels(target, to)}, copy));
}

/// The bytes that the box's pixels take in the buffer.
runtime::Range packed_in(const Memory& buffer, std::size_t offset, const Memory& image,
                         const Box& box) {
    require(image.traits().parent.get() != &buffer, CL_INVALID_MEM_OBJECT);
    return range_within(offset, image.image()->bytes_in(box.region), buffer.size());
}

void enqueue_image_to_buffer(Request& request, cl_mem image_handle, cl_mem buffer_handle,
                             const std::size_t* origin, const std::size_t* region,
                             std::size_t offset) {
    Memory& image = request.image(image_handle);
    Memory& buffer = request.buffer(buffer_handle);
    const Box box = image.image()->box(origin, region);
    const Operand target{&buffer, runtime::Mode::overwrite, packed_in(buffer, offset, image, box)};
    const auto copy = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueCopyImageToBuffer, vendor.memory[0],
                              vendor.memory[1], box.origin.data(), box.region.data(), offset);
    };
    request.submit(
        vendor_command(request, CL_COMMAND_COPY_IMAGE_TO_BUFFER, {{&image}, target}, copy));
}

void enqueue_buffer_to_image(Request& request, cl_mem buffer_handle, cl_mem image_handle,
                             std::size_t offset, const std::size_t* origin,
                             const std::size_t* region) {
    Memory& buffer = request.buffer(buffer_handle);
    Memory& image = request.image(image_handle);
    const Box box = image.image()->box(origin, region);
    const Operand source{&buffer, runtime::Mode::read, packed_in(buffer, offset, image, box)};
    const auto copy = [=](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueCopyBufferToImage, vendor.memory[0],
                              vendor.memory[1], offset, box.origin.data(), box.region.data());
    };
    request.submit(vendor_command(request, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                                  {source, written_pixels(image, box)}, copy));
}

}  // namespace

void add_image_commands(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clEnqueueReadImage, enqueue_image_read);
    POLYGLAZE_DISPATCH(clEnqueueWriteImage, enqueue_image_write);
    POLYGLAZE_DISPATCH(clEnqueueFillImage, enqueue_image_fill);
    POLYGLAZE_DISPATCH(clEnqueueCopyImage, enqueue_image_copy);
    POLYGLAZE_DISPATCH(clEnqueueCopyImageToBuffer, enqueue_image_to_buffer);
    POLYGLAZE_DISPATCH(clEnqueueCopyBufferToImage, enqueue_buffer_to_image);
}

}  // namespace polyglaze::icd
