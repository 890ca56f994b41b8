#include "metadata/tiff_metadata.hpp"

#include <tiff.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "metadata/exif_block.hpp"
#include "metadata/iptc.hpp"
#include "metadata/metadata.hpp"
#include "metadata/tag.hpp"
#include "metadata/tiff_directory.hpp"
#include "metadata/tiff_tags.hpp"

namespace polyglaze::cli {
namespace {

constexpr double millimeters_per_inch = 25.4;

/// The tags that hold text about the image, each with the equivalent PNG keyword.
constexpr auto text_tags = std::to_array<std::pair<std::uint32_t, std::string_view>>({
    {TIFFTAG_DOCUMENTNAME, "Title"},
    {TIFFTAG_IMAGEDESCRIPTION, "Description"},
    {TIFFTAG_IMAGEDESCRIPTION, "Comment"},
    {TIFFTAG_MAKE, "Make"},
    {TIFFTAG_MODEL, "Model"},
    {TIFFTAG_PAGENAME, "Label"},
    {TIFFTAG_SOFTWARE, "Software"},
    {TIFFTAG_ARTIST, "Author"},
    {TIFFTAG_HOSTCOMPUTER, "Source"},
    {TIFFTAG_COPYRIGHT, "Copyright"},
});

/// Whether a tag of a page's directory is metadata, and not one that the codec reads and writes.
bool is_metadata_tag(std::uint32_t id) {
    constexpr std::uint32_t last_baseline_tag = TIFFTAG_XMLPACKET;
    const auto is_this_tag = [&](const auto& text_tag) { return text_tag.first == id; };
    return id > last_baseline_tag
               ? !is_storage_tag(id)
               : id == TIFFTAG_DATETIME || std::ranges::any_of(text_tags, is_this_tag);
}

/// Whether a tag also makes sense in the EXIF block of another format, whose size is limited.
bool belongs_in_exif(std::uint32_t id, const Tag& tag) {
    constexpr std::size_t longest_value = 4096;
    constexpr std::uint32_t first_private_tag = 32768;
    const bool is_from_windows = 40091 <= id && id <= 40095;  // XPTitle to XPSubject.
    const bool is_descriptive =
        id < first_private_tag || id == TIFFTAG_COPYRIGHT || is_from_windows;
    return is_descriptive && tag.data.size() <= longest_value && !is_layout_description(tag);
}

std::string get_block(TIFF* tiff, std::uint32_t id) {
    std::uint32_t size = 0;
    const char* bytes = nullptr;
    return TIFFGetField(tiff, id, &size, &bytes) == 1 ? std::string(bytes, size) : "";
}

void set_block(TIFF* tiff, std::uint32_t id, const std::string& bytes) {
    if (!bytes.empty()) {
        TIFFSetField(tiff, id, static_cast<std::uint32_t>(bytes.size()), bytes.data());
    }
}

/// Opens a second handle to the same file, which loads no strip offsets and reports no errors.
std::unique_ptr<TIFF, decltype(&TIFFClose)> reopen_quietly(TIFF* tiff) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
    return {TIFFOpenExt(TIFFFileName(tiff), "rmO", options.get()), TIFFClose};
}

Directory read_linked_directory(TIFF* tiff, std::uint32_t link, int (*read)(TIFF*, toff_t)) {
    toff_t offset = 0;
    if (TIFFGetField(tiff, link, &offset) != 1) {
        return {};
    }
    const auto other = reopen_quietly(tiff);
    if (!other || read(other.get(), offset) != 1) {
        return {};
    }
    return get_custom_tags(other.get(),
                           [](std::uint32_t id) { return id != TIFFTAG_INTEROPERABILITYIFD; });
}

/// Writes an EXIF or GPS directory. Returns its offset, or 0 if there are no tags.
toff_t write_linked_directory(TIFF* tiff, const Directory& tags, int (*create)(TIFF*)) {
    if (tags.empty()) {
        return 0;
    }
    TIFFFreeDirectory(tiff);
    create(tiff);
    set_custom_tags(tiff, tags);
    toff_t offset = 0;
    if (TIFFWriteCustomDirectory(tiff, &offset) != 1) {
        throw std::runtime_error("its EXIF tags could not be stored");
    }
    TIFFFreeDirectory(tiff);
    TIFFCreateDirectory(tiff);
    return offset;
}

/// Reads the resolution. Its original tags are kept too, since they may have no unit, or a unit
/// that the image description relies on.
void read_resolution(TIFF* tiff, Metadata& metadata) {
    float x = 0;
    float y = 0;
    std::uint16_t unit = RESUNIT_INCH;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    if (!std::isnormal(x) || !std::isnormal(y)) {
        return;
    }
    metadata.tiff_tags[TIFFTAG_XRESOLUTION] = number_tag(TagType::f32, x);
    metadata.tiff_tags[TIFFTAG_YRESOLUTION] = number_tag(TagType::f32, y);
    metadata.tiff_tags[TIFFTAG_RESOLUTIONUNIT] = number_tag(TagType::u16, unit);
    if (unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER) {
        const double millimeters = unit == RESUNIT_INCH ? millimeters_per_inch : 10;
        metadata.x_pixels_per_mm = x / millimeters;
        metadata.y_pixels_per_mm = y / millimeters;
    }
}

/// Whether decoding changes the shape of the stored array, by joining planes or expanding a
/// palette.
bool is_reshaped_by_decoder(TIFF* tiff) {
    std::uint16_t planar_config = PLANARCONFIG_CONTIG;
    std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_PLANARCONFIG, &planar_config);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    return planar_config == PLANARCONFIG_SEPARATE || photometric == PHOTOMETRIC_PALETTE;
}

/// Collects the tags for a page's own directory from all parts of the metadata.
Directory page_tags(const Metadata& metadata, Directory from_exif) {
    Directory tags = metadata.tiff_tags;
    std::erase_if(from_exif, [](const auto& entry) { return !is_metadata_tag(entry.first); });
    tags.merge(from_exif);
    for (const auto& [id, wanted_keyword] : text_tags) {
        for (const auto& [keyword, text] : metadata.texts) {
            if (keyword == wanted_keyword) {
                tags.emplace(id, text_tag(text));
            }
        }
    }
    if (metadata.x_pixels_per_mm > 0 && metadata.y_pixels_per_mm > 0) {
        const auto per_inch = [](double per_mm) {
            return number_tag(TagType::f32, per_mm * millimeters_per_inch);
        };
        tags.emplace(TIFFTAG_XRESOLUTION, per_inch(metadata.x_pixels_per_mm));
        tags.emplace(TIFFTAG_YRESOLUTION, per_inch(metadata.y_pixels_per_mm));
        tags.emplace(TIFFTAG_RESOLUTIONUNIT, number_tag(TagType::u16, RESUNIT_INCH));
    }
    return tags;
}

}  // namespace

Metadata read_tiff_metadata(TIFF* tiff) {
    ExifBlock block;
    block.byte_order = TIFFIsBigEndian(tiff) != 0 ? std::endian::big : std::endian::little;
    block.photo = read_linked_directory(tiff, TIFFTAG_EXIFIFD, TIFFReadEXIFDirectory);
    block.gps = read_linked_directory(tiff, TIFFTAG_GPSIFD, TIFFReadGPSDirectory);
    remove_immovable_maker_note(block.photo);

    Metadata metadata;
    for (auto& [id, tag] : get_custom_tags(tiff, is_metadata_tag)) {
        if (is_shape_description(tag) && is_reshaped_by_decoder(tiff)) {
            continue;
        }
        Directory& directory = belongs_in_exif(id, tag) ? block.image : metadata.tiff_tags;
        directory.emplace(id, std::move(tag));
    }
    metadata.exif = serialize_exif(block);
    if (metadata.exif.size() > largest_exif_block) {
        // Drop the maker note, since the tags after so long a note could not be read back.
        block.photo.erase(EXIFTAG_MAKERNOTE);
        metadata.exif = serialize_exif(block);
    }
    metadata.xmp = get_block(tiff, TIFFTAG_XMLPACKET);
    metadata.iptc = get_block(tiff, TIFFTAG_RICHTIFFIPTC);
    if (metadata.iptc.empty()) {
        metadata.iptc = iptc_in_photoshop_resources(get_block(tiff, TIFFTAG_PHOTOSHOP));
    }
    read_resolution(tiff, metadata);
    return metadata;
}

void write_tiff_metadata(TIFF* tiff, const Metadata& metadata) {
    ExifBlock block = parse_exif(metadata.exif);
    remove_immovable_maker_note(block.photo);
    const toff_t exif_offset = write_linked_directory(tiff, block.photo, TIFFCreateEXIFDirectory);
    const toff_t gps_offset = write_linked_directory(tiff, block.gps, TIFFCreateGPSDirectory);
    if (exif_offset != 0) {
        TIFFSetField(tiff, TIFFTAG_EXIFIFD, exif_offset);
    }
    if (gps_offset != 0) {
        TIFFSetField(tiff, TIFFTAG_GPSIFD, gps_offset);
    }

    Directory tags = page_tags(metadata, std::move(block.image));
    if (needs_big_endian_tiff(metadata) != (TIFFIsBigEndian(tiff) != 0)) {
        tags.erase(imagej_data_tag);
        tags.erase(imagej_sizes_tag);
    }
    set_custom_tags(tiff, tags);
    set_block(tiff, TIFFTAG_XMLPACKET, metadata.xmp);
    set_block(tiff, TIFFTAG_RICHTIFFIPTC, metadata.iptc);
}

bool needs_big_endian_tiff(const Metadata& metadata) {
    const auto tag = metadata.tiff_tags.find(imagej_data_tag);
    return tag != metadata.tiff_tags.end() && tag->second.data.starts_with("IJIJ");
}

}  // namespace polyglaze::cli
