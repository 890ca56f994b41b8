#include "formats/common/embedded_metadata.hpp"

#include <glib.h>

#include <algorithm>
#include <new>

#include "formats/common/stdio_file.hpp"
#include "metadata/exif_block.hpp"

namespace polyglaze::cli {

ExifTags::ExifTags(std::string_view tiff) : data_(exif_data_new(), exif_data_unref) {
    if (!data_) {
        throw std::bad_alloc();
    }
    // By default libexif adds the tags that the standard demands, and drops those it does not know.
    exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_unset_option(data_.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    const std::string block = std::string(exif_header).append(tiff);
    exif_data_load_data(data_.get(), unsigned_bytes(block), block.size());
}

const ExifEntry* ExifTags::find(ExifIfd directory, int tag) const {
    return exif_content_get_entry(data_->ifd[directory], static_cast<ExifTag>(tag));
}

double ExifTags::number(ExifIfd directory, int tag, double fallback) const {
    const ExifEntry* const entry = find(directory, tag);
    if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) {
        return fallback;
    }
    const ExifByteOrder order = exif_data_get_byte_order(data_.get());
    switch (entry->format) {
        case EXIF_FORMAT_SHORT: return exif_get_short(entry->data, order);
        case EXIF_FORMAT_LONG: return exif_get_long(entry->data, order);
        case EXIF_FORMAT_RATIONAL: {
            const auto [numerator, denominator] = exif_get_rational(entry->data, order);
            return denominator == 0 ? fallback : static_cast<double>(numerator) / denominator;
        }
        default: return fallback;
    }
}

std::vector<std::uint32_t> ExifTags::words(ExifIfd directory, int tag) const {
    std::vector<std::uint32_t> words;
    if (const ExifEntry* const entry = find(directory, tag)) {
        const ExifByteOrder order = exif_data_get_byte_order(data_.get());
        for (std::size_t offset = 0; offset + 4 <= entry->size; offset += 4) {
            words.push_back(exif_get_long(entry->data + offset, order));
        }
    }
    return words;
}

int ExifTags::orientation() const {
    const double value = number(EXIF_IFD_0, EXIF_TAG_ORIENTATION, 1);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

bool ExifTags::marks_adobe_rgb() const {
    // The Design rule for Camera File system (DCF) marks Adobe RGB with the color space
    // "uncalibrated" and the interoperability index "R03".
    constexpr double uncalibrated = 0xFFFF;
    const ExifEntry* const index = find(EXIF_IFD_INTEROPERABILITY, EXIF_TAG_INTEROPERABILITY_INDEX);
    return number(EXIF_IFD_EXIF, EXIF_TAG_COLOR_SPACE, 1) == uncalibrated && index != nullptr &&
           byte_view(index->data, index->size).starts_with("R03");
}

void ExifTags::read_resolution(Metadata& metadata) const {
    constexpr double inches = 2;
    constexpr double centimeters = 3;
    const double unit = number(EXIF_IFD_0, EXIF_TAG_RESOLUTION_UNIT, inches);
    const double x = number(EXIF_IFD_0, EXIF_TAG_X_RESOLUTION, 0);
    const double y = number(EXIF_IFD_0, EXIF_TAG_Y_RESOLUTION, x);
    if (x > 0 && (unit == inches || unit == centimeters)) {
        const double mm_per_unit = unit == inches ? mm_per_inch : 10;
        metadata.x_pixels_per_mm = x / mm_per_unit;
        metadata.y_pixels_per_mm = y / mm_per_unit;
    }
}

std::string tiff_structure_in(std::string_view block) {
    using namespace std::string_view_literals;
    const std::size_t start = std::min(block.find("II*\0"sv), block.find("MM\0*"sv));
    return std::string(start == std::string_view::npos ? "" : block.substr(start));
}

Metadata exif_and_xmp(std::string_view exif_block, std::string_view xmp) {
    Metadata metadata{.exif = tiff_structure_in(exif_block), .xmp = std::string(xmp)};
    ExifTags(metadata.exif).read_resolution(metadata);
    return metadata;
}

std::string as_utf8(std::string_view text) {
    std::string whole(text.substr(0, text.find('\0')));
    if (g_utf8_validate(whole.c_str(), -1, nullptr) != FALSE) {
        return whole;
    }
    const std::unique_ptr<char, void (*)(gpointer)> converted(
        g_convert(whole.c_str(), -1, "UTF-8", "ISO-8859-1", nullptr, nullptr, nullptr), g_free);
    return converted ? converted.get() : whole;
}

std::vector<std::string> comments_in(const Metadata& metadata) {
    std::vector<std::string> comments;
    for (const auto& [keyword, text] : metadata.texts) {
        if (g_ascii_strcasecmp(keyword.c_str(), "Comment") == 0 && !text.empty()) {
            comments.push_back(text);
        }
    }
    return comments;
}

}  // namespace polyglaze::cli
