#pragma once

#include <cstdint>
#include <memory>

#include "polyglaze/device.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/pixels.hpp"

namespace polyglaze {

/// Tightly packed pixels in host memory that one device reads and writes without a staging copy.
/// For any other purpose it is ordinary memory, even after the device has been released. Copies
/// share the pixels, and any thread may use them.
class POLYGLAZE_API PinnedImage {
public:
    /// The pixels start undefined. Pinning is slow, so keep the image for many renders.
    PinnedImage(const Device& device, std::int64_t width, std::int64_t height,
                const PixelFormat& format = rgba8);

    /// Valid while this image or a copy of it lives.
    const ImageView& view() const noexcept { return view_; }

private:
    std::shared_ptr<void> memory_;
    ImageView view_;
};

}  // namespace polyglaze
