#include "metadata/tiff_tags.hpp"

#include <tiff.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

#include "metadata/revision.hpp"
#include "metadata/tag.hpp"

namespace polyglaze::cli {
namespace {

struct TagRange {
    std::uint32_t first;
    std::uint32_t last = first;
};

bool is_in_ranges(std::uint32_t id, std::span<const TagRange> ranges) {
    return std::ranges::any_of(
        ranges, [&](const TagRange& range) { return range.first <= id && id <= range.last; });
}

bool is_from_imagej(std::string_view description) {
    return description.starts_with("ImageJ=");
}

bool is_from_ome(std::string_view description) {
    return description.starts_with('<') &&
           description.find("openmicroscopy.org/") != std::string_view::npos;
}

/// Removes keys from an ImageJ description, which has one "key=value" on each line.
Tag without_keys(const Tag& description, std::initializer_list<std::string_view> keys) {
    std::istringstream lines{std::string(text_of(description))};
    std::string kept;
    for (std::string line; std::getline(lines, line);) {
        if (std::ranges::find(keys, line.substr(0, line.find('='))) == keys.end()) {
            kept += line + '\n';
        }
    }
    return text_tag(kept);
}

void revise_imagej_tags(Directory& tags, const Revision& revision) {
    Tag& description = tags.at(TIFFTAG_IMAGEDESCRIPTION);
    if (revision.lost_pages) {
        description = without_keys(
            description, {"images", "channels", "slices", "frames", "hyperstack", "mode"});
    }
    if (revision.was_retyped) {
        description = without_keys(description, {"min", "max", "cf", "c0", "c1", "vunit"});
    }
    if (revision.was_resized) {
        // The size of a pixel may have changed. Drop the calibration, since a wrong one is worse
        // than none.
        description = without_keys(description, {"unit", "xorigin", "yorigin"});
        tags.erase(TIFFTAG_XRESOLUTION);
        tags.erase(TIFFTAG_YRESOLUTION);
        tags.erase(TIFFTAG_RESOLUTIONUNIT);
    }
    if (revision.lost_pages || revision.was_retyped || revision.was_resized) {
        tags.erase(imagej_data_tag);
        tags.erase(imagej_sizes_tag);
    }
}

void revise_description(Directory& tags, const Revision& revision) {
    const auto description = tags.find(TIFFTAG_IMAGEDESCRIPTION);
    if (description == tags.end() || !is_layout_description(description->second)) {
        return;
    }
    if (is_from_imagej(text_of(description->second))) {
        revise_imagej_tags(tags, revision);
    } else if (revision.lost_pages || revision.was_retyped || revision.was_resized ||
               revision.was_transposed) {
        tags.erase(description);
    }
}

}  // namespace

bool is_storage_tag(std::uint32_t id) {
    static constexpr auto ranges = std::to_array<TagRange>({
        {TIFFTAG_SUBFILETYPE, TIFFTAG_OSUBFILETYPE},
        {TIFFTAG_BITSPERSAMPLE, TIFFTAG_FILLORDER},
        {TIFFTAG_STRIPOFFSETS},
        {TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_MAXSAMPLEVALUE},
        {TIFFTAG_PLANARCONFIG},
        {TIFFTAG_FREEOFFSETS, TIFFTAG_GROUP4OPTIONS},
        {TIFFTAG_PREDICTOR},
        {TIFFTAG_COLORMAP, TIFFTAG_YCBCRSUBSAMPLING},
        {TIFFTAG_REFERENCEBLACKWHITE, TIFFTAG_XMLPACKET},
        {TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH},
        {33471},         // Olympus's offsets.
        {33560},         // Olympus's offsets.
        {33628, 33631},  // MetaMorph's tags.
        {TIFFTAG_RICHTIFFIPTC},
        {TIFFTAG_PHOTOSHOP},
        {34412},  // Zeiss's offsets.
        {TIFFTAG_EXIFIFD},
        {TIFFTAG_ICCPROFILE},
        {TIFFTAG_GPSIFD},
        {TIFFTAG_STONITS},
        {TIFFTAG_IMAGESOURCEDATA},  // Photoshop's layers.
        {TIFFTAG_INTEROPERABILITYIFD},
        {TIFFTAG_LERC_PARAMETERS},
        {TIFFTAG_DNGVERSION, TIFFTAG_DNGBACKWARDVERSION},
        {TIFFTAG_DNGPRIVATEDATA},
        {TIFFTAG_ORIGINALRAWFILEDATA},
        {65420, 65433},  // Hamamatsu's offsets.
    });
    return is_in_ranges(id, ranges);
}

bool is_geotiff_tag(std::uint32_t id) {
    static constexpr auto ranges = std::to_array<TagRange>({
        {33550},         // ModelPixelScale.
        {33920, 33922},  // IntergraphMatrix and ModelTiepoint.
        {34264},         // ModelTransformation.
        {34735, 34737},  // The GeoKeys.
        {50844},         // RPCCoefficient.
    });
    return is_in_ranges(id, ranges);
}

bool is_shape_description(const Tag& description) {
    const std::string_view text = text_of(description);
    return text.starts_with("{\"shape\":") || text.starts_with("shape=");
}

bool is_layout_description(const Tag& description) {
    const std::string_view text = text_of(description);
    return is_from_imagej(text) || is_from_ome(text) || is_shape_description(description);
}

void revise_tiff_tags(Directory& tags, const Revision& revision) {
    if (!revision.keeps_private) {
        tags.erase(TIFFTAG_CAMERASERIALNUMBER);
    }
    if (!revision.keeps_private || revision.was_moved) {
        std::erase_if(tags, [](const auto& entry) { return is_geotiff_tag(entry.first); });
    }
    if (revision.was_transposed) {
        swap_tags(tags, TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION);
    }
    revise_description(tags, revision);
}

}  // namespace polyglaze::cli
