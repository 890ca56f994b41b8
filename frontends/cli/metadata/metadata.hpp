#pragma once

#include <string>
#include <utility>
#include <vector>

#include "metadata/tag.hpp"

namespace polyglaze::cli {

/// An attribute of an OpenEXR header that is not a string, such as a time code or a camera's
/// matrix.
struct ExrAttribute {
    std::string name;
    std::string type;
    std::string value;  ///< Its bytes, as the file stores them.
};

/// What a file says about a page besides its pixels and their color space. Missing items are empty.
struct Metadata {
    std::string exif;  ///< A TIFF structure, which starts with "II" or "MM".
    std::string xmp;   ///< A packet of XML.
    std::string iptc;  ///< IIM datasets, without Photoshop's resource block around them.

    /// Keywords and their UTF-8 text: PNG's text chunks, a "Comment", OpenEXR's string attributes.
    std::vector<std::pair<std::string, std::string>> texts;

    double x_pixels_per_mm = 0;
    double y_pixels_per_mm = 0;

    /// Tags that are copied only from TIFF to TIFF, such as those of GeoTIFF, ImageJ and OME.
    Directory tiff_tags = {};

    std::vector<ExrAttribute> exr_attributes = {};
};

}  // namespace polyglaze::cli
