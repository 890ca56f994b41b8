#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "polyglaze/pixels.hpp"

namespace polyglaze::cli {

/// How Cb and Cr are stored after the luma plane, at half its width and height.
enum class Chroma { none, interleaved, planar };

/// One of ffmpeg's pixel formats.
struct FrameFormat {
    PixelFormat pixels;  ///< The format of the first plane.
    Chroma chroma = Chroma::none;

    bool operator==(const FrameFormat& other) const = default;
};

struct FrameSize {
    std::int64_t width = 0;
    std::int64_t height = 0;

    bool operator==(const FrameSize& other) const = default;
};

FrameFormat parse_frame_format(std::string_view option, std::string_view name);
std::string frame_format_names();

/// Where the planes lie in a raw frame's bytes.
class FrameLayout {
public:
    /// Refuses a frame that is absurdly large. With `raw`, its pixels are plain data.
    FrameLayout(FrameSize size, const FrameFormat& format, bool raw);

    FrameSize size() const noexcept { return size_; }
    Chroma chroma() const noexcept { return chroma_; }
    std::int64_t bytes() const noexcept;

    /// The luma plane, or the whole frame if it has no chroma planes.
    ImageView first_plane(std::byte* frame) const;

    /// Cb and Cr as two channels, however they are stored.
    ImageView chroma_pairs(std::byte* frame) const;

    // Only for planar chroma.
    ImageView cb_plane(std::byte* frame) const;
    ImageView cr_plane(std::byte* frame) const;

private:
    std::int64_t first_plane_bytes() const noexcept;
    FrameSize chroma_size() const noexcept;

    FrameSize size_;
    PixelFormat pixels_;
    Chroma chroma_;
};

}  // namespace polyglaze::cli
