#include "polyglaze/pinned_image.hpp"

#include "api/internals.hpp"
#include "runtime/memory/pinned_block.hpp"

namespace polyglaze {

PinnedImage::PinnedImage(const Device& device, std::int64_t width, std::int64_t height,
                         const PixelFormat& format) {
    image::check_size({width, height});
    const image::Packing packing{image::checked(format)};
    auto block =
        runtime::PinnedBlock::allocate(*Internals::of(device), packing.bytes({width, height}));
    const auto pixel = static_cast<std::int64_t>(packing.bytes({1, 1}));
    view_ = {
        block->data(), width, height, format, {width * pixel, pixel, sample_size(format.type)}};
    memory_ = std::move(block);
}

}  // namespace polyglaze
