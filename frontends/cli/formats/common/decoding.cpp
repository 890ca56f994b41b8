#include "formats/common/decoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/common/sample_range.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {
namespace {

Strides explicit_strides(const ConstImageView& pixels) {
    Strides strides = pixels.strides;
    if (strides.channel == 0) {
        strides.channel = sample_size(pixels.format.type);
    }
    if (strides.pixel == 0) {
        strides.pixel = strides.channel * pixels.format.channels;
    }
    if (strides.row == 0) {
        strides.row = strides.pixel * pixels.width;
    }
    return strides;
}

void pack_row(const std::byte* row, const Strides& strides, const ImageView& shape,
              std::byte* packed) {
    const std::int64_t sample = sample_size(shape.format.type);
    if (strides.channel == sample && strides.pixel == sample * shape.format.channels) {
        std::memcpy(packed, row, row_bytes(shape.width, shape.format));
        return;
    }
    with_unsigned_type(sample, [&]<class Sample>(Sample) {
        std::size_t to = 0;
        for (std::int64_t x = 0; x < shape.width; ++x) {
            const std::byte* from = row + x * strides.pixel;
            for (int channel = 0; channel < shape.format.channels; ++channel) {
                store_sample(packed, to++, load_sample<Sample>(from, 0));
                from += strides.channel;
            }
        }
    });
}

}  // namespace

std::runtime_error damaged(std::string_view detail) {
    return std::runtime_error(
        fmt::format("it is truncated, damaged or of an unsupported kind ({})", detail));
}

double page_bytes(const Page& page) {
    return static_cast<double>(page.width) * static_cast<double>(page.height) *
           static_cast<double>(row_bytes(1, page.format));
}

void require_memory(double bytes, const DecoderOptions& options) {
    const auto budget = static_cast<double>(options.memory_budget);
    if (bytes > budget) {
        constexpr double mebibyte = 1 << 20;
        throw std::runtime_error(
            fmt::format("decoding it takes {:.0f} MiB of memory, and the budget is {:.0f} MiB",
                        std::ceil(bytes / mebibyte), std::floor(budget / mebibyte)));
    }
}

void require_pixel_data(const Page& page, std::uint64_t stored_bytes, double most_pixels_per_byte) {
    const double pixels = static_cast<double>(page.width) * static_cast<double>(page.height);
    if (pixels > std::max<double>(small_page_pixels,
                                  static_cast<double>(stored_bytes) * most_pixels_per_byte)) {
        throw std::runtime_error(
            fmt::format("its pixel data is missing: it declares {}x{} pixels, and has {} bytes",
                        page.width, page.height, stored_bytes));
    }
}

ConstImageView view_of_rgb(const void* data, std::int64_t width, std::int64_t height,
                           const PixelFormat& format, std::int64_t row_stride) {
    const std::int64_t sample = sample_size(format.type);
    const Strides strides{.row = row_stride,
                          .pixel = sample * (format.channels % 2 == 0 ? 4 : 3),
                          .channel = sample * (format.channels == 2 ? 3 : 1)};
    return {data, width, height, format, strides};
}

Page WholePageReader::open_page(int index) {
    index_ = index;
    pixels_.reset();
    next_row_ = 0;
    page_ = read_header(index);
    return page_;
}

void WholePageReader::read_rows(const ImageView& rows) {
    if (!pixels_) {
        pixels_ = decode(index_, page_);
        if (pixels_->width != page_.width || pixels_->height != page_.height) {
            throw damaged("its pixels do not have the size that its header declares");
        }
    }
    const Strides strides = explicit_strides(*pixels_);
    const auto* const first = static_cast<const std::byte*>(pixels_->data);
    const ImageView shape{nullptr, page_.width, 1, page_.format};
    auto* packed = static_cast<std::byte*>(rows.data);
    for (std::int64_t y = 0; y < rows.height; ++y, ++next_row_) {
        pack_row(first + next_row_ * strides.row, strides, shape, packed);
        packed += row_bytes(page_.width, page_.format);
    }
}

}  // namespace polyglaze::cli
