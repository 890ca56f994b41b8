#include "stream/frame_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "errors.hpp"
#include "name_table.hpp"
#include "pixel_buffer.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

static_assert(std::endian::native == std::endian::little, "the 16-bit formats are the host's");

constexpr std::int64_t max_frame_edge = 65'536;
constexpr std::int64_t max_frame_bytes = 1 << 30;

const NameTable<FrameFormat>& frame_formats() {
    using enum SampleType;
    static const NameTable<FrameFormat> formats{
        {{"gray", "gray8"}, {grey8}},
        {{"gray16le", "gray16"}, {{u16, 1}}},
        {{"ya8"}, {{u8, 2}}},
        {{"ya16le", "ya16"}, {{u16, 2}}},
        {{"rgb24"}, {rgb8}},
        {{"bgr24"}, {bgr8}},
        {{"rgba"}, {rgba8}},
        {{"bgra"}, {bgra8}},
        {{"rgb48le", "rgb48"}, {{u16, 3}}},
        {{"bgr48le", "bgr48"}, {{u16, 3, ChannelOrder::bgr}}},
        {{"rgba64le", "rgba64"}, {rgba16}},
        {{"bgra64le", "bgra64"}, {{u16, 4, ChannelOrder::bgr}}},
        {{"nv12"}, {grey8, Chroma::interleaved}},
        {{"yuv420p", "i420"}, {grey8, Chroma::planar}},
    };
    return formats;
}

}  // namespace

FrameFormat parse_frame_format(std::string_view option, std::string_view name) {
    if (const std::optional<FrameFormat> format = find_named(frame_formats(), lower_case(name))) {
        return *format;
    }
    throw usage_error("{} takes one of {}, not '{}'", option, frame_format_names(), name);
}

std::string frame_format_names() {
    std::vector<std::string_view> usual;
    for (const NamedValue<FrameFormat>& format : frame_formats()) {
        usual.push_back(format.names.front());
    }
    return fmt::to_string(fmt::join(usual, " "));
}

FrameLayout::FrameLayout(FrameSize size, const FrameFormat& format, bool raw)
    : size_(size), pixels_(format.pixels), chroma_(format.chroma) {
    if (std::max(size.width, size.height) > max_frame_edge || bytes() > max_frame_bytes) {
        throw usage_error("a frame's size cannot be {}x{}: the limits are {} pixels a side and {}",
                          size.width, size.height, max_frame_edge,
                          format_byte_count(max_frame_bytes));
    }
    if (raw) {
        pixels_.encoding = Encoding{.curve = Curve::data, .alpha = Alpha::straight};
    }
}

std::int64_t FrameLayout::first_plane_bytes() const noexcept {
    return row_bytes(size_.width, pixels_) * size_.height;
}

FrameSize FrameLayout::chroma_size() const noexcept {
    if (chroma_ == Chroma::none) {
        return {};
    }
    return {(size_.width + 1) / 2, (size_.height + 1) / 2};
}

std::int64_t FrameLayout::bytes() const noexcept {
    const auto [width, height] = chroma_size();
    return first_plane_bytes() + 2 * width * height;
}

ImageView FrameLayout::first_plane(std::byte* frame) const {
    return {frame, size_.width, size_.height, pixels_};
}

ImageView FrameLayout::chroma_pairs(std::byte* frame) const {
    ImageView pairs = cb_plane(frame);
    pairs.format.channels = 2;
    if (chroma_ == Chroma::planar) {
        pairs.strides = planar(pairs.width, pairs.height, pixels_.type);
    }
    return pairs;
}

ImageView FrameLayout::cb_plane(std::byte* frame) const {
    const auto [width, height] = chroma_size();
    return {frame + first_plane_bytes(), width, height, pixels_};
}

ImageView FrameLayout::cr_plane(std::byte* frame) const {
    const auto [width, height] = chroma_size();
    return cb_plane(frame + width * height);
}

}  // namespace polyglaze::cli
