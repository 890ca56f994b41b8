#include "image/graph/surface.hpp"

#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "runtime/memory/external_array.hpp"

namespace polyglaze::image {
namespace {

base::StridedArray samples_in(const NativeView& view) {
    return strided_samples({view.width, view.height}, view.format, strides_of(view));
}

/// Whether the pixels of each row are interleaved without gaps, and aligned for kernels that move
/// four channels in one access.
bool has_packed_pixels(const NativeView& view) {
    const Strides strides = strides_of(view);
    const std::int64_t sample = sample_size(view.format.type);
    const std::int64_t pixel = view.format.channels * sample;
    const bool is_aligned =
        view.format.channels != 4 || (view.offset % pixel == 0 && strides.row % pixel == 0);
    return is_aligned && strides.pixel == pixel &&
           (view.format.channels == 1 || strides.channel == sample);
}

/// Fills in the row stride and normalizes an address. Returns where the view ends.
std::uint64_t check_buffer_view(NativeView& view, const hal::Description& device) {
    if (view.x != 0 || view.y != 0) {
        base::fail(ErrorCode::invalid_argument, "a view of a buffer has an offset, and no x or y");
    }
    const Strides strides = strides_of(view);
    view.row_stride = view.row_stride == 0 ? strides.row : view.row_stride;
    const std::uint64_t end = runtime::locate_external_array(view, samples_in(view));
    const std::int64_t sample = sample_size(view.format.type);
    if ((view.offset | strides.row | strides.pixel | strides.channel) % sample != 0) {
        base::fail(ErrorCode::invalid_argument,
                   "the address, the offset and the strides of {} pixels must be multiples of {}",
                   describe({view.format}), sample);
    }
    // Kernels index with 32 bits.
    const bool moves_pixels = view.format.channels == 4 && has_packed_pixels(view);
    const std::uint64_t element = sample * (moves_pixels ? 4 : 1);
    if (const std::uint64_t most = std::min(device.limits.max_allocation, element << 32);
        end > most) {
        base::fail(ErrorCode::limit_exceeded, "the view reaches past the limit of {} in a buffer",
                   base::describe_bytes(most));
    }
    return end;
}

void check_texture_view(const NativeView& view, hal::ObjectType type,
                        const hal::Description& device) {
    const bool has_strides = (view.row_stride | view.pixel_stride | view.channel_stride) != 0;
    if (view.x < 0 || view.y < 0 || view.offset != 0 || has_strides) {
        base::fail(ErrorCode::invalid_argument,
                   "a view of a texture or a framebuffer needs an x and a y of 0 or more, and no "
                   "offset or strides");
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

void Surface::require_writable() const {
    if (overlaps_itself) {
        base::fail(ErrorCode::invalid_argument,
                   "the destination's strides make its samples overlap each other");
    }
    if (!writable) {
        base::fail(ErrorCode::invalid_argument, "the destination is a read-only buffer");
    }
}

bool shares_storage(const Surface& surface, const DeviceSource& source) {
    return surface.memory.buffer->shares_storage_with(*source.buffer);
}

Surface wrap_surface(const runtime::DevicePtr& device, NativeView view,
                     std::optional<hal::ObjectType> own_type, std::shared_ptr<void> owner) {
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
    const bool overlaps_itself = is_buffer && samples_in(view).may_overlap_itself();
    Surface surface{.declared = declared,
                    .readable = memory->is_readable(),
                    .writable = memory->is_writable() && !overlaps_itself,
                    .overlaps_itself = overlaps_itself};
    const Packing packing{.format = view.format,
                          .storage = is_buffer ? Storage::buffer : Storage::texture,
                          .strided = is_buffer && !has_packed_pixels(view)};
    const std::uint64_t size = is_buffer ? bytes : packing.bytes({view.width, view.height});
    surface.memory = {
        .packing = packing,
        .buffer = runtime::Buffer::wrap_external(device, std::move(memory), size, std::move(owner)),
        .device = device,
        .external = view};
    return surface;
}

}  // namespace polyglaze::image
