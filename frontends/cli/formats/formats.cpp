#include "formats/formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "values.hpp"

namespace polyglaze::cli {
namespace {

/// All formats. If several match a file's signature, the first of them reads it.
std::vector<Format> make_formats() {
    std::vector<Format> formats;
    formats.push_back(jpeg_format());
    formats.push_back(png_format());
    formats.push_back(tiff_format());
    formats.push_back(webp_format());
    formats.push_back(avif_format());
    formats.push_back(heif_format());
    formats.push_back(jxl_format());
    formats.push_back(jpeg2000_format());
    formats.push_back(gif_format());
    formats.push_back(bmp_format());
    formats.push_back(pbm_format());
    formats.push_back(pgm_format());
    formats.push_back(ppm_format());
    formats.push_back(pnm_format());
    formats.push_back(pfm_format());
    formats.push_back(radiance_format());
    formats.push_back(exr_format());
    formats.push_back(vips_native_format());
    return formats;
}

const std::vector<Format>& all_formats() {
    static const std::vector<Format> formats = make_formats();
    return formats;
}

}  // namespace

const Format* find_format_by_signature(std::string_view start) {
    for (const Format& format : all_formats()) {
        if (format.has_signature != nullptr && format.has_signature(start)) {
            return &format;
        }
    }
    return nullptr;
}

const Format* find_format_by_extension(std::string_view extension) {
    for (const Format& format : all_formats()) {
        if (std::ranges::count(format.extensions, lower_case(extension)) != 0) {
            return &format;
        }
    }
    return nullptr;
}

std::string known_extensions() {
    std::vector<std::string> known;
    for (const Format& format : all_formats()) {
        if (format.encode != nullptr) {
            known.push_back(format.extensions.front());
        }
    }
    return fmt::to_string(fmt::join(known, " "));
}

}  // namespace polyglaze::cli
