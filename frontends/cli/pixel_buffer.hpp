#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "polyglaze/pixels.hpp"

namespace polyglaze::cli {

/// The bits of a sample, as `--depth` counts them.
inline std::int64_t bits_of(SampleType type) {
    return 8 * sample_size(type);
}

/// The bytes in one tightly packed row.
inline std::int64_t row_bytes(std::int64_t width, const PixelFormat& format) {
    return width * format.channels * sample_size(format.type);
}

/// Owns tightly packed pixels. They are left uninitialized, so no memory page is touched before it
/// is filled.
class PixelBuffer {
public:
    PixelBuffer(std::int64_t width, std::int64_t height, const PixelFormat& format)
        : size_(row_bytes(width, format) * height),
          bytes_(std::make_unique_for_overwrite<Bytes>(size_)),
          view_{bytes_.get(), width, height, format} {}

    const ImageView& view() const noexcept { return view_; }
    std::span<std::byte> bytes() const noexcept { return {bytes_.get(), size_}; }

private:
    using Bytes = std::byte[];  // NOLINT(*-avoid-c-arrays): a vector would clear them.

    std::size_t size_;
    std::unique_ptr<Bytes> bytes_;
    ImageView view_;
};

}  // namespace polyglaze::cli
