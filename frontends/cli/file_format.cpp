#include "file_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "errors.hpp"
#include "pixel_buffer.hpp"
#include "values.hpp"

namespace polyglaze::cli {
namespace {

const std::vector<FileFormat>& file_formats() {
    using enum SampleType;
    constexpr bool lossy = true;
    static const std::vector<FileFormat> formats{
        {"JPEG", {".jpg", ".jpeg", ".jpe"}, "jpegsave", "", {u8}, {1, 3}, 65'500, lossy},
        {"PNG", {".png"}, "pngsave", "", {u8, u16}, {1, 2, 3, 4}},
        {"TIFF", {".tif", ".tiff"}, "tiffsave", "", {u8, u16, f32}, {1, 2, 3, 4}},
        {"WebP", {".webp"}, "webpsave", "", {u8}, {3, 4}, 16'383, lossy},
        {"AVIF", {".avif"}, "heifsave", "[compression=av1]", {u8}, {3, 4}, 16'384, lossy},
        {"HEIF", {".heic", ".heif"}, "heifsave", "", {u8}, {3, 4}, 16'384, lossy},
        {"JPEG XL", {".jxl"}, "jxlsave", "", {u8, u16}, {1, 2, 3, 4}, libvips_max_edge, lossy},
        {"JPEG 2000", {".jp2"}, "jp2ksave_target", "[lossless]", {u8, u16}, {1, 2, 3, 4}},
        {"GIF", {".gif"}, "gifsave", "", {u8}, {3, 4}, 65'535},
        {"BMP", {".bmp"}, "magicksave", "[format=bmp]", {u8}, {3, 4}},
        {"PGM", {".pgm"}, "ppmsave_target", "[format=pgm]", {u8, u16}, {1}},
        {"PPM", {".ppm"}, "ppmsave_target", "[format=ppm]", {u8, u16}, {3}},
        {"PNM", {".pnm"}, "ppmsave_target", "[format=pnm]", {u8, u16}, {1, 3}},
        {"PFM", {".pfm"}, "ppmsave_target", "[format=pfm]", {f32}, {1, 3}},
        {"Radiance", {".hdr"}, "radsave", "", {f32}, {3}},
        {"VIPS", {".v", ".vips"}, "vipssave", "", {u8, u16, f32}, {1, 2, 3, 4}},
    };
    return formats;
}

template <class Value>
bool contains(const std::vector<Value>& values, const Value& value) {
    return std::ranges::find(values, value) != values.end();
}

}  // namespace

const FileFormat* find_file_format(std::string_view extension) {
    for (const FileFormat& format : file_formats()) {
        if (contains(format.extensions, lower_case(extension))) {
            return &format;
        }
    }
    return nullptr;
}

std::string known_extensions() {
    std::vector<std::string> known;
    for (const FileFormat& format : file_formats()) {
        known.push_back(format.extensions.front());
    }
    return fmt::to_string(fmt::join(known, " "));
}

const FileFormat& file_format_of(const std::filesystem::path& path) {
    if (const FileFormat* format = find_file_format(path.extension().string())) {
        return *format;
    }
    throw wrong_call("cannot write '{}': its extension must be one of {}", path.string(),
                     known_extensions());
}

void check_holds(const FileFormat& format, std::optional<SampleType> depth,
                 std::optional<int> channels) {
    if (depth && !contains(format.depths, *depth)) {
        throw wrong_call("{} cannot hold --depth {}; use --depth {}, or write a TIFF", format.name,
                         bits_of(*depth), bits_of(nearest_depth(format, *depth)));
    }
    if (channels && !contains(format.channels, *channels)) {
        throw wrong_call("{} cannot hold --channels {}; use --channels {}, or write a TIFF",
                         format.name, *channels, nearest_channels(format, *channels));
    }
}

SampleType nearest_depth(const FileFormat& format, SampleType depth) {
    for (const SampleType held : format.depths) {
        if (held >= depth) {
            return held;
        }
    }
    return format.depths.back();
}

int nearest_channels(const FileFormat& format, int channels) {
    // For 1 to 4 channels, the best choice first: lose nothing, then alpha, and colour last.
    static constexpr std::array<std::array<int, 4>, 4> choices{
        {{1, 3, 2, 4}, {2, 4, 1, 3}, {3, 4, 1, 2}, {4, 3, 2, 1}}};
    return *std::ranges::find_first_of(choices.at(channels - 1), format.channels);
}

}  // namespace polyglaze::cli
