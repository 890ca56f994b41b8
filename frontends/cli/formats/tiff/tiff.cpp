#include "formats/tiff/tiff.hpp"

#include <algorithm>
#include <array>

#include "formats/common/embedded_profile.hpp"
#include "formats/formats.hpp"

namespace polyglaze::cli {
namespace {

bool has_tiff_signature(std::string_view start) {
    using namespace std::string_view_literals;
    constexpr std::array signatures{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
    return std::ranges::any_of(
        signatures, [&](std::string_view signature) { return start.starts_with(signature); });
}

bool tiff_can_tag(const PixelFormat& format) {
    using enum SampleType;
    const ColorSpace& space = format.encoding->space;
    if (space.model() == ColorModel::lab) {
        return format.type == u8 || format.type == u16 || format.type == f32;
    }
    return space.model() == ColorModel::cmyk || can_embed_profile(format);
}

}  // namespace

Format tiff_format() {
    using enum SampleType;
    return {.name = "TIFF",
            .extensions = {".tif", ".tiff"},
            .has_signature = has_tiff_signature,
            .open = open_tiff,
            .encode = encode_tiff,
            .depths = {u8, i8, u16, i16, f16, u32, i32, f32, f64},
            .u16_bits = {10, 12, 16},
            .channels = {1, 2, 3, 4},
            .holds_extra_band = true,
            .holds_pages = true,
            .can_tag = tiff_can_tag,
            .has_lossless = true};
}

}  // namespace polyglaze::cli
