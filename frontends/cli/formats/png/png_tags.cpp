#include "formats/png/png_tags.hpp"

#include <glib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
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

/// The chunk has a name, a null character, a byte for the method, and the deflated profile. Like
/// any other ancillary chunk, one that is damaged counts as absent.
std::string profile_in_iccp_chunk(std::string_view chunk) {
    const std::size_t name_size = chunk.find('\0');
    if (name_size == std::string_view::npos || name_size + 2 > chunk.size()) {
        return {};
    }
    const std::string_view deflated = chunk.substr(name_size + 2);
    std::string profile;
    int status = Z_BUF_ERROR;
    for (uLongf capacity = 1 << 16; status == Z_BUF_ERROR && capacity <= largest_inflated_chunk;
         capacity *= 4) {
        uLongf size = capacity;
        profile.resize(capacity);
        status =
            uncompress(writable_bytes(profile), &size, unsigned_bytes(deflated), deflated.size());
        profile.resize(size);
    }
    return status == Z_OK ? profile : std::string();
}

std::string iccp_chunk_with(std::string_view profile) {
    using namespace std::string_literals;
    uLongf size = compressBound(profile.size());
    std::string deflated(size, '\0');
    if (compress(writable_bytes(deflated), &size, unsigned_bytes(profile), profile.size()) !=
        Z_OK) {
        throw std::bad_alloc();
    }
    return "ICC profile\0\0"s.append(deflated, 0, size);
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
    // Writers that omit the sRGB chunk store a gamma of 2.2 instead, and browsers read that as
    // sRGB.
    if (are_near(xy, Chromaticities{}) && (!has_gama || std::abs(1 / inverse - 2.2) < 0.03)) {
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
    const auto per_meter = [](double per_mm) {
        return static_cast<png_uint_32>(
            std::min<double>(std::round(per_mm * 1000), PNG_UINT_31_MAX));
    };
    trap.run([&] {
        if (!metadata.exif.empty()) {
            png_set_eXIf_1(png, info, metadata.exif.size(), writable_bytes(metadata.exif));
        }
        if (metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0) {
            png_set_pHYs(png, info, per_meter(metadata.x_pixels_per_mm),
                         per_meter(metadata.y_pixels_per_mm), PNG_RESOLUTION_METER);
        }
    });
}

/// Adds a chunk that libpng writes verbatim.
void set_png_chunk(png_structp png, png_infop info, std::string_view name,
                   std::span<png_byte> data) {
    png_unknown_chunk chunk{.data = data.data(), .size = data.size(), .location = PNG_HAVE_IHDR};
    std::ranges::copy(name, chunk.name);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, chunk.name, 1);
    png_set_unknown_chunks(png, info, &chunk, 1);
}

/// Writes the color chunks. A color space that is not from a profile is written in every form that
/// fits, since each reader knows only a few.
void set_png_color_space(png_structp png, png_infop info, const ColorSpace& space,
                         std::span<png_byte> iccp) {
    if (!iccp.empty()) {
        set_png_chunk(png, info, "iCCP", iccp);
        if (space.is_from_icc()) {
            return;
        }
    }
    if (space.is_srgb()) {
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
        return;
    }
    if (const std::optional<Cicp> codes = space.cicp()) {
        std::array<png_byte, 4> fields{static_cast<png_byte>(codes->primaries),
                                       static_cast<png_byte>(codes->transfer), 0, 1};
        set_png_chunk(png, info, "cICP", fields);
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
    if (ColorSpace space = embedded_profile(profile_in_iccp_chunk(chunks.iccp), model, options)) {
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
        std::string iccp = profile.empty() ? "" : iccp_chunk_with(profile);
        trap.run([&] {
            set_png_color_space(png, info, space, {writable_bytes(iccp), iccp.size()});
        });
    }
    set_png_metadata(png, info, trap, page.metadata);
}

}  // namespace polyglaze::cli
