#include "formats/png/png_tags.hpp"

#include <glib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "formats/common/embedded_metadata.hpp"
#include "formats/common/embedded_profile.hpp"
#include "formats/common/stdio_file.hpp"
#include "metadata/raw_profile.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::string_view png_xmp_keyword = "XML:com.adobe.xmp";

ColorSpace space_of_cicp_chunk(std::string_view chunk) {
    const std::uint8_t* const fields = unsigned_bytes(chunk);
    const bool is_full_range_rgb = chunk.size() == 4 && fields[2] == 0 && fields[3] == 1;
    if (!is_full_range_rgb) {
        throw std::runtime_error("cICP declares samples that are not full-range RGB");
    }
    return ColorSpace::from_cicp({.primaries = fields[0], .transfer = fields[1]});
}

bool are_nearly_srgb(const Chromaticities& given) {
    const auto is_near = [](const std::array<double, 2>& a, const std::array<double, 2>& b) {
        return std::hypot(a[0] - b[0], a[1] - b[1]) < 0.001;
    };
    const Chromaticities srgb;
    return is_near(given.red, srgb.red) && is_near(given.green, srgb.green) &&
           is_near(given.blue, srgb.blue) && is_near(given.white, srgb.white);
}

ColorSpace space_of_chrm_and_gama(png_structp png, png_infop info, ColorModel model) {
    Chromaticities xy;
    const bool has_chrm =
        model == ColorModel::rgb &&
        png_get_cHRM(png, info, xy.white.data(), &xy.white[1], xy.red.data(), &xy.red[1],
                     xy.green.data(), &xy.green[1], xy.blue.data(), &xy.blue[1]) != 0;
    double inverse = 0;
    const bool has_gama = png_get_gAMA(png, info, &inverse) != 0 && inverse > 0;
    if (!has_chrm && !has_gama) {
        return {};
    }
    // A gamma of 2.2 is how writers say sRGB without the chunk, and browsers take it so.
    if (are_nearly_srgb(xy) && (!has_gama || std::abs(1 / inverse - 2.2) < 0.03)) {
        return ColorSpace::of(Curve::srgb);
    }
    return ColorSpace::from_chromaticities(xy,
                                           has_gama ? std::optional(1 / inverse) : std::nullopt);
}

void read_png_texts(png_structp png, png_infop info, Metadata& metadata) {
    png_textp texts = nullptr;
    const int count = png_get_text(png, info, &texts, nullptr);
    for (const png_text& chunk : std::span(texts, count)) {
        metadata.texts.emplace_back(as_utf8(chunk.key), as_utf8(chunk.text));
    }
}

void set_png_text(png_structp png, png_infop info, ErrorTrap& trap, const std::string& keyword,
                  std::string text) {
    // Keywords are Latin-1, and only an iTXt chunk holds UTF-8.
    const std::unique_ptr<char, void (*)(gpointer)> latin1(
        g_convert_with_fallback(keyword.c_str(), -1, "ISO-8859-1", "UTF-8", "?", nullptr, nullptr,
                                nullptr),
        g_free);
    const bool is_plain = keyword != png_xmp_keyword && g_str_is_ascii(text.c_str()) != FALSE;
    const png_text chunk{
        .compression = is_plain ? PNG_TEXT_COMPRESSION_NONE : PNG_ITXT_COMPRESSION_NONE,
        .key = latin1.get(),
        .text = text.data()};
    trap.run([&] { png_set_text(png, info, &chunk, 1); });
}

void set_png_metadata(png_structp png, png_infop info, ErrorTrap& trap, Metadata metadata) {
    if (!metadata.xmp.empty()) {
        metadata.texts.emplace_back(png_xmp_keyword, metadata.xmp);
    }
    if (!metadata.iptc.empty()) {
        metadata.texts.push_back(iptc_as_text(metadata.iptc));
    }
    for (const auto& [keyword, text] : metadata.texts) {
        set_png_text(png, info, trap, keyword, text);
    }
    const auto per_metre = [](double per_mm) {
        return static_cast<png_uint_32>(
            std::min<double>(std::round(per_mm * 1000), PNG_UINT_31_MAX));
    };
    trap.run([&] {
        if (!metadata.exif.empty()) {
            png_set_eXIf_1(png, info, metadata.exif.size(), writable_bytes(metadata.exif));
        }
        if (metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0) {
            png_set_pHYs(png, info, per_metre(metadata.x_pixels_per_mm),
                         per_metre(metadata.y_pixels_per_mm), PNG_RESOLUTION_METER);
        }
    });
}

void set_png_cicp(png_structp png, png_infop info, const Cicp& codes) {
    std::array<png_byte, 4> fields{static_cast<png_byte>(codes.primaries),
                                   static_cast<png_byte>(codes.transfer), 0, 1};
    const png_unknown_chunk chunk{
        .name = "cICP", .data = fields.data(), .size = fields.size(), .location = PNG_HAVE_IHDR};
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, chunk.name, 1);
    png_set_unknown_chunks(png, info, &chunk, 1);
}

void set_png_profile(png_structp png, png_infop info, std::string_view profile) {
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, unsigned_bytes(profile),
                 profile.size());
    if (png_get_valid(png, info, PNG_INFO_iCCP) == 0) {
        png_error(png, "libpng does not accept the ICC profile");
    }
}

/// A colour space that is no profile is given in every form that fits, since readers know few.
void set_png_color_space(png_structp png, png_infop info, const ColorSpace& space,
                         std::string_view profile) {
    if (!profile.empty()) {
        set_png_profile(png, info, profile);
        if (space.is_from_icc()) {
            return;
        }
    }
    if (space.is_srgb()) {
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
        return;
    }
    if (const std::optional<Cicp> codes = space.cicp()) {
        set_png_cicp(png, info, *codes);
    }
    const std::optional<Chromaticities> xy = space.chromaticities();
    if (const std::optional<double> gamma = space.gamma(); gamma && xy) {
        png_set_gAMA(png, info, 1 / *gamma);
        png_set_cHRM(png, info, xy->white[0], xy->white[1], xy->red[0], xy->red[1], xy->green[0],
                     xy->green[1], xy->blue[0], xy->blue[1]);
    }
}

}  // namespace

ColorSpace png_color_space(png_structp png, png_infop info, const PngColorChunks& chunks,
                           const DecoderOptions& options) {
    if (!chunks.cicp.empty()) {
        return tagged_space(options, [&] { return space_of_cicp_chunk(chunks.cicp); });
    }
    const bool has_color = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0;
    const ColorModel model = has_color ? ColorModel::rgb : ColorModel::grey;
    png_charp name = nullptr;
    int compression = 0;
    png_bytep profile = nullptr;
    png_uint_32 size = 0;
    png_get_iCCP(png, info, &name, &compression, &profile, &size);
    if (ColorSpace space = embedded_profile(byte_view(profile, size), model, options)) {
        return space;
    }
    if (chunks.has_srgb) {
        return ColorSpace::of(Curve::srgb);
    }
    return tagged_space(options, [&] { return space_of_chrm_and_gama(png, info, model); });
}

Metadata png_metadata(png_structp png, png_infop info) {
    Metadata metadata{.x_pixels_per_mm = png_get_x_pixels_per_meter(png, info) / 1000.0,
                      .y_pixels_per_mm = png_get_y_pixels_per_meter(png, info) / 1000.0};
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png, info, &size, &exif) != 0) {
        metadata.exif = tiff_structure_in(byte_view(exif, size));
    }
    read_png_texts(png, info, metadata);
    unpack_raw_profiles(metadata);
    return metadata;
}

void set_png_tags(png_structp png, png_infop info, ErrorTrap& trap, const Page& page) {
    if (const ColorSpace space = space_to_tag(page.format)) {
        const std::string_view profile = profile_to_embed(page.format);
        trap.run([&] { set_png_color_space(png, info, space, profile); });
    }
    set_png_metadata(png, info, trap, page.metadata);
}

}  // namespace polyglaze::cli
