#include "memory/transfers.hpp"

namespace polyglaze::icd {
namespace {

using runtime::Mode;

/// Mapping treats an image in a buffer as the buffer.
Memory& bytes_behind(Memory& linear) {
    return linear.image() ? *linear.traits().parent : linear;
}

template <class Function, class Host>
auto transfer_of_bytes(Function function, const runtime::Range& range, Host* pointer) {
    return [=](const VendorCall& vendor) {
        return vendor.enqueue(function, vendor.memory[0], CL_FALSE, range.begin, range.size(),
                              pointer);
    };
}

template <class Function, class Host>
auto transfer_of_pixels(Function function, const Memory& image, const Box& box,
                        const Rectangle& layout, Host* pointer) {
    const std::size_t row_pitch = layout.row_pitch;
    const std::size_t slice_pitch = image.image()->slice_pitch_of(layout);
    return [=](const VendorCall& vendor) {
        return vendor.enqueue(function, vendor.memory[0], CL_FALSE, box.origin.data(),
                              box.region.data(), row_pitch, slice_pitch, pointer);
    };
}

}  // namespace

Operand written_pixels(Memory& image, const Box& box) {
    return {&image, box.region == image.image()->extent() ? Mode::overwrite : Mode::write};
}

Command read_bytes(const Request& request, cl_command_type type, Memory& buffer,
                   const runtime::Range& range, void* to) {
    return vendor_command(request, type, {{&bytes_behind(buffer), Mode::read, range}},
                          transfer_of_bytes(&cl_icd_dispatch::clEnqueueReadBuffer, range, to));
}

Command write_bytes(const Request& request, cl_command_type type, Memory& buffer,
                    const runtime::Range& range, const void* from) {
    return vendor_command(request, type, {{&bytes_behind(buffer), Mode::overwrite, range}},
                          transfer_of_bytes(&cl_icd_dispatch::clEnqueueWriteBuffer, range, from));
}

Command read_pixels(const Request& request, cl_command_type type, Memory& image, const Box& box,
                    const Rectangle& layout, void* to) {
    return vendor_command(
        request, type, {{&image, Mode::read}},
        transfer_of_pixels(&cl_icd_dispatch::clEnqueueReadImage, image, box, layout, to));
}

Command write_pixels(const Request& request, cl_command_type type, Memory& image, const Box& box,
                     const Rectangle& layout, const void* from) {
    return vendor_command(
        request, type, {written_pixels(image, box)},
        transfer_of_pixels(&cl_icd_dispatch::clEnqueueWriteImage, image, box, layout, from));
}

}  // namespace polyglaze::icd
