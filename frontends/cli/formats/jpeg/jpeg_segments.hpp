#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/metadata.hpp"

// Reads and writes the metadata in a JPEG file's application and comment segments.

namespace polyglaze::cli {

enum class JpegMarker { app1 = 0xE1, app2 = 0xE2, app13 = 0xED, comment = 0xFE };

struct JpegSegment {
    JpegMarker marker;
    std::string data;
};

/// EXIF, XMP, IPTC and comments.
Metadata metadata_in_segments(const std::vector<JpegSegment>& segments);

std::vector<JpegSegment> segments_with(const Metadata& metadata);

/// An image that follows the first in a file, as CIPA DC-007 (Multi-Picture Format) specifies.
struct FurtherPicture {
    std::int64_t offset;  ///< From the start of the file.

    /// Whether it is one view of a stereo pair, a panorama or the like. If not, it has no type.
    bool is_view;
};

/// The further images, except previews. `header` is the start of the file, including the bytes of
/// `segments`.
std::vector<FurtherPicture> further_pictures(const std::vector<JpegSegment>& segments,
                                             std::string_view header);

/// Whether an image with these segments is a gain map or a depth map for the first one.
bool marks_auxiliary_image(const std::vector<JpegSegment>& segments);

}  // namespace polyglaze::cli
