#pragma once

#include <libexif/exif-data.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/metadata.hpp"

// Converts between `Metadata` and the forms in which files store it.

namespace polyglaze::cli {

inline constexpr double mm_per_inch = 25.4;

/// The type of a private box or item that marks the samples as plain data. Other programs skip it.
/// JPEG XL needs it because it has no untagged images, and HEIF because libheif does not report
/// that an image is grey.
inline constexpr const char* measurement_mark = "pgdt";
inline constexpr std::string_view measurement_mark_text = "Polyglaze: these samples are plain data";

/// Reads the tags of a TIFF structure, such as `Metadata::exif`. Damaged tags count as absent.
class ExifTags {
public:
    explicit ExifTags(std::string_view tiff);

    /// From 1 to 8.
    int orientation() const;

    /// Whether the tags mark the pixels as Adobe RGB, as cameras do instead of embedding a profile.
    bool marks_adobe_rgb() const;

    /// Copies the resolution, if the tags give one.
    void read_resolution(Metadata& metadata) const;

    /// A tag's bytes as 32-bit words.
    std::vector<std::uint32_t> words(ExifIfd directory, int tag) const;

private:
    const ExifEntry* find(ExifIfd directory, int tag) const;

    /// The first value of a tag of shorts, longs or rationals.
    double number(ExifIfd directory, int tag, double fallback) const;

    std::unique_ptr<ExifData, void (*)(ExifData*)> data_;
};

/// The TIFF structure in a block of EXIF data, without whatever precedes it. Empty if there is
/// none.
std::string tiff_structure_in(std::string_view block);

/// The metadata of a format that stores only EXIF and XMP, and so keeps its resolution in EXIF.
Metadata exif_and_xmp(std::string_view exif_block, std::string_view xmp);

/// Text from a file, up to any null character. If it is not UTF-8, it is read as Latin-1.
std::string as_utf8(std::string_view text);

/// The texts to write to a format that stores only comments.
std::vector<std::string> comments_in(const Metadata& metadata);

}  // namespace polyglaze::cli
