#include "image/pixels/layout.hpp"

#include <array>
#include <limits>

#include "base/bulk_copy.hpp"
#include "base/fail.hpp"
#include "runtime/memory/external_array.hpp"

namespace polyglaze::image {
namespace {

base::StridedArray samples_of(const ConstImageView& view) {
    return strided_samples({view.width, view.height}, view.format, view.strides);
}

/// The stride of rows that have no gap between them.
std::int64_t packed_row_stride(std::int64_t width, std::int64_t pixel_stride) {
    const std::int64_t longest = base::StridedArray::max_span / width;
    return width * std::abs(std::clamp(pixel_stride, -longest, longest));
}

/// Raises `invalid_argument` if the strides are absurd, or make two samples share a byte.
void check_strides(const ConstImageView& view) {
    const base::StridedArray samples = samples_of(view);
    samples.require_plausible();
    if (samples.may_overlap_itself()) {
        base::fail(ErrorCode::invalid_argument,
                   "with strides of {} (row), {} (pixel) and {} (channel) bytes, the samples of a "
                   "{}x{} {} image overlap",
                   view.strides.row, view.strides.pixel, view.strides.channel, view.width,
                   view.height, describe({view.format}));
    }
}

/// The first address of a view, and the one after its last.
std::pair<std::intptr_t, std::intptr_t> span_of(const ConstImageView& view) {
    const auto data = reinterpret_cast<std::intptr_t>(view.data);
    const auto [first, end] = samples_of(view).span();
    return {data + first, data + end};
}

/// Calls `copy(offset in the view, offset in packed memory, bytes)` for each of the longest
/// contiguous runs of an area.
template <class Copy>
void for_each_run(const ConstImageView& view, const Rect& area, bool is_planar, const Copy& copy) {
    const Strides& strides = view.strides;
    const std::int64_t sample = sample_size(view.format.type);
    const std::int64_t planes = is_planar ? view.format.channels : 1;
    const std::int64_t channels = view.format.channels / planes;
    const bool whole_pixels = channels == 1 || strides.channel == sample;
    const bool whole_rows = whole_pixels && strides.pixel == channels * sample;

    std::int64_t packed = 0;
    const auto run = [&](std::int64_t offset, std::int64_t bytes) {
        copy(offset, packed, bytes);
        packed += bytes;
    };
    const auto scattered_row = [&](std::int64_t row) {
        for (std::int64_t x = area.left; x < area.right; ++x) {
            for (std::int64_t channel = 0; channel < (whole_pixels ? 1 : channels); ++channel) {
                run(row + x * strides.pixel + channel * strides.channel,
                    whole_pixels ? channels * sample : sample);
            }
        }
    };
    for (std::int64_t plane = 0; plane < planes; ++plane) {
        for (std::int64_t y = area.top; y < area.bottom; ++y) {
            const std::int64_t row = plane * strides.channel + y * strides.row;
            if (whole_rows) {
                run(row + area.left * strides.pixel, area.size().width * strides.pixel);
            } else {
                scattered_row(row);
            }
        }
    }
}

}  // namespace

std::string_view stored_components(const PixelFormat& format) {
    if (!has_color(format)) {
        return std::string_view("ra").substr(0, format.channels);
    }
    return std::string_view(format.order == ChannelOrder::bgr ? "bgra" : "rgba")
        .substr(0, format.channels);
}

Packing packing_on(const hal::Description& device, const Packing& wanted) {
    PixelFormat format = wanted.format;
    format.type = device_type_for(format.type);
    if (device.has_buffers) {
        return {format, wanted.planar};
    }
    return {format, false,
            device.has_textures_of(format.type) ? Storage::texture : Storage::byte_texture};
}

std::string describe(const Packing& packing) {
    constexpr std::array depths{"8", "16", "16f", "32f", "8i", "16i", "32i", "32u", "64f"};
    const PixelFormat& format = packing.format;
    const char* color = format.order == ChannelOrder::bgr ? "bgr" : "rgb";
    const char* alpha = has_color(format) ? "a" : "-alpha";
    return fmt::format("{}{}{}{}{}{}{}", packing.is_histogram() ? "a histogram of " : "",
                       packing.strided ? "strided " : "", packing.planar ? "planar " : "",
                       has_color(format) ? color : "grey", has_last_channel(format) ? alpha : "",
                       depths.at(static_cast<std::size_t>(format.type)),
                       packing.storage == Storage::byte_texture ? " as bytes" : "");
}

void check_size(const Size& size) {
    if (size.width < 1 || size.height < 1) {
        base::fail(ErrorCode::invalid_argument, "an image's size cannot be {}x{}", size.width,
                   size.height);
    }
    if (size.width > max_image_edge || size.height > max_image_edge) {
        base::fail(ErrorCode::limit_exceeded, "the image is {}x{}, and the limit is {} each way",
                   size.width, size.height, max_image_edge);
    }
}

Rect checked_part(const Size& image, const Region& region) {
    const auto [x, y, width, height] = region;
    if (std::min(x, y) < 0 || std::min(width, height) < 1 || width > image.width - x ||
        height > image.height - y) {
        base::fail(ErrorCode::invalid_argument,
                   "a region of {}x{} at ({}, {}) is not a part of an image of {}x{}", width,
                   height, x, y, image.width, image.height);
    }
    return {x, y, x + width, y + height};
}

ConstImageView checked(ConstImageView view) {
    view.format = checked(view.format);
    check_size({view.width, view.height});
    if (view.data == nullptr) {
        base::fail(ErrorCode::invalid_argument, "an image's data pointer is null");
    }
    Strides& strides = view.strides;
    const std::int64_t sample = sample_size(view.format.type);
    strides.channel = strides.channel != 0 ? strides.channel : sample;
    strides.pixel = strides.pixel != 0 ? strides.pixel : view.format.channels * sample;
    strides.row = strides.row != 0 ? strides.row : packed_row_stride(view.width, strides.pixel);
    check_strides(view);
    return view;
}

Strides strides_of(const NativeView& view) {
    using runtime::stride_meant_by;
    const std::int64_t sample = sample_size(view.format.type);
    const std::int64_t packed_pixel = view.format.channels * sample;
    const std::int64_t pixel = stride_meant_by(view.pixel_stride, packed_pixel);
    const std::int64_t packed_row =
        pixel == 0 ? packed_pixel : packed_row_stride(view.width, pixel);
    return {.row = stride_meant_by(view.row_stride, packed_row),
            .pixel = pixel,
            .channel = stride_meant_by(view.channel_stride, sample)};
}

base::StridedArray strided_samples(const Size& size, const PixelFormat& format,
                                   const Strides& strides) {
    return {sample_size(format.type),
            {{{strides.channel, format.channels},
              {strides.pixel, size.width},
              {strides.row, size.height}}}};
}

Packing packing_for(const ConstImageView& view) {
    return {view.format,
            view.format.channels > 1 && view.strides.pixel == sample_size(view.format.type)};
}

ConstImageView packed_view(const ConstImageView& original, const Packing& packing,
                           const std::byte* packed) {
    ConstImageView view{packed, original.width, original.height, original.format};
    if (packing.planar) {
        view.strides = planar(view.width, view.height, view.format.type);
    }
    return checked(view);
}

RowsInPlace rows_in_place(const ConstImageView& view, const Rect& area, const Packing& packing) {
    const std::int64_t sample = sample_size(view.format.type);
    const std::int64_t pixel = sample * view.format.channels;
    const std::int64_t row = area.size().width * pixel;
    const Strides& strides = view.strides;
    if (packing.planar || packing.storage != Storage::buffer || strides.channel != sample ||
        strides.pixel != pixel || strides.row < row) {
        return {};
    }
    // Kernels move four channels in one access, and index a buffer with 32 bits.
    const std::int64_t alignment = view.format.channels == 4 ? pixel : sample;
    const std::int64_t bytes = (area.size().height - 1) * strides.row + row;
    const bool has_gaps = strides.row != row;
    if (reinterpret_cast<std::intptr_t>(view.data) % alignment != 0 ||
        strides.row % alignment != 0 ||
        (has_gaps && bytes > std::numeric_limits<std::int32_t>::max())) {
        return {};
    }
    auto* const data = static_cast<std::byte*>(const_cast<void*>(view.data));
    return {{data + area.top * strides.row + area.left * pixel, static_cast<std::size_t>(bytes)},
            strides.row,
            has_gaps};
}

void pack(const ConstImageView& from, const Rect& area, const Packing& packing, std::byte* to) {
    const base::BulkCopy copy;
    for_each_run(from, area, packing.planar,
                 [&](std::int64_t offset, std::int64_t packed, std::int64_t bytes) {
                     copy(to + packed, static_cast<const std::byte*>(from.data) + offset, bytes);
                 });
}

void unpack(const std::byte* from, const Packing& packing, const Rect& area, const ImageView& to) {
    const base::BulkCopy copy;
    for_each_run(to, area, packing.planar,
                 [&](std::int64_t offset, std::int64_t packed, std::int64_t bytes) {
                     copy(static_cast<std::byte*>(to.data) + offset, from + packed, bytes);
                 });
}

bool overlap(const ConstImageView& a, const ConstImageView& b) {
    const auto [a_first, a_end] = span_of(a);
    const auto [b_first, b_end] = span_of(b);
    return a_first < b_end && b_first < a_end;
}

}  // namespace polyglaze::image
