#pragma once

#include <libexif/exif-data.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/metadata.hpp"

// Between `Metadata` and the forms in which files hold it.

namespace polyglaze::cli {

inline constexpr double mm_per_inch = 25.4;

/// The type of a private box or item, which other programs skip. It marks a measurement in JPEG XL,
/// which has no untagged images, and in HEIF, where libheif does not say that an image is grey.
inline constexpr const char* measurement_mark = "pgdt";
inline constexpr std::string_view measurement_mark_text = "Polyglaze: these samples are plain data";

/// The tags of a TIFF structure, such as `Metadata::exif`. What is damaged counts as absent.
class ExifTags {
public:
    explicit ExifTags(std::string_view tiff);

    /// From 1 to 8.
    int orientation() const;

    /// Whether they mark the pixels as Adobe RGB, as cameras do instead of embedding a profile.
    bool mark_adobe_rgb() const;

    /// Copies the resolution, if they give one.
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

/// The metadata of a format that has room for only these, and so has its resolution in EXIF.
Metadata exif_and_xmp(std::string_view exif_block, std::string_view xmp);

/// Text from a file, up to any null character. If it is not UTF-8, it is taken for Latin-1.
std::string as_utf8(std::string_view text);

/// The texts that a format holds if it has only comments.
std::vector<std::string> comments_in(const Metadata& metadata);

}  // namespace polyglaze::cli
