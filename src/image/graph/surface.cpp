#include "image/graph/surface.hpp"

#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

/// Fills in the stride, and returns where the view ends.
std::uint64_t check_buffer_view(NativeView& view, const hal::Description& device) {
    const PixelFormat& format = view.format;
    const std::int64_t pixel = format.channels * sample_size(format.type);
    const std::int64_t unit = format.channels == 4 ? pixel : sample_size(format.type);
    const std::int64_t row = view.width * pixel;
    view.row_stride = view.row_stride == 0 ? row : view.row_stride;
    if (view.offset < 0 || view.row_stride < row || view.x != 0 || view.y != 0) {
        base::fail(ErrorCode::invalid_argument,
                   "a view of a buffer needs an offset of 0 or more, a row stride of {} or more, "
                   "and no x or y",
                   row);
    }
    if (view.offset % unit != 0 || view.row_stride % unit != 0) {
        base::fail(ErrorCode::invalid_argument,
                   "the offset ({}) and the row stride ({}) of {} pixels must be multiples of {}",
                   view.offset, view.row_stride, describe({format}), unit);
    }
    // Kernels index with 32 bits.
    const auto most = static_cast<std::int64_t>(
        std::min<std::uint64_t>(device.limits.max_allocation, unit << 32));
    if (view.offset > most || view.row_stride > most ||
        view.offset + (view.height - 1) * view.row_stride + row > most) {
        base::fail(ErrorCode::limit_exceeded, "the view reaches past the limit of {} in a buffer",
                   base::describe_bytes(most));
    }
    return view.offset + (view.height - 1) * view.row_stride + row;
}

void check_texture_view(const NativeView& view, hal::ObjectType type,
                        const hal::Description& device) {
    if (view.x < 0 || view.y < 0 || view.offset != 0 || view.row_stride != 0) {
        base::fail(ErrorCode::invalid_argument,
                   "a view of a texture or a framebuffer needs an x and a y of 0 or more, and no "
                   "offset or row stride");
    }
    if (type == hal::ObjectType::render_target && view.format.channels == 2) {
        base::fail(ErrorCode::invalid_argument, "a framebuffer has 1, 3 or 4 channels, not 2");
    }
    const auto most = static_cast<std::int64_t>(device.limits.max_texture_edge);
    const bool too_large = view.x > most - view.width || view.y > most - view.height ||
                           std::max(view.texture_width, view.texture_height) > most;
    if (most > 0 && too_large) {
        base::fail(ErrorCode::limit_exceeded, "the view reaches past the limit of {} texels", most);
    }
}

}  // namespace

bool shares_storage(const Surface& surface, const DeviceSource& source) {
    const auto object_of = [](const DeviceSource& memory) {
        return memory.buffer->underlying_object_on(memory.device);
    };
    return source.external && source.device == surface.memory.device &&
           object_of(source) == object_of(surface.memory);
}

Surface wrap_surface(const runtime::DevicePtr& device, NativeView view,
                     std::optional<hal::ObjectType> own_type) {
    const PixelFormat declared = std::exchange(view.format, checked(view.format));
    require_device_type(declared.type, "a surface");
    check_size({view.width, view.height});
    const runtime::Device::Use use(*device);
    const hal::ObjectType type = own_type ? *own_type : device->driver().type_of(view.kind);
    const bool is_buffer = type == hal::ObjectType::buffer;
    std::uint64_t bytes = 0;
    if (is_buffer) {
        bytes = check_buffer_view(view, device->info());
    } else {
        check_texture_view(view, type, device->info());
    }
    std::unique_ptr<hal::Memory> memory = device->driver().import_memory({view, bytes});
    Surface surface{
        .declared = declared, .readable = memory->is_readable(), .writable = memory->is_writable()};
    const Packing packing{view.format, false, is_buffer ? Storage::buffer : Storage::texture};
    const std::uint64_t size = is_buffer ? bytes : packing.bytes({view.width, view.height});
    surface.memory = {.packing = packing,
                      .buffer = runtime::Buffer::wrap_external(device, std::move(memory), size),
                      .device = device,
                      .external = view};
    return surface;
}

}  // namespace polyglaze::image
