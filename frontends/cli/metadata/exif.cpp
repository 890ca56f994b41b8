#include "metadata/exif.hpp"

#include <libexif/exif-tag.h>
#include <tiff.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "metadata/exif_block.hpp"
#include "metadata/metadata.hpp"
#include "metadata/revision.hpp"
#include "metadata/tag.hpp"
#include "metadata/tiff_tags.hpp"

namespace polyglaze::cli {
namespace {

/// Removes the tags from both IFD0 and the Exif IFD, since writers disagree on where some tags
/// belong.
void remove_tags(ExifBlock& block, std::initializer_list<std::uint32_t> ids) {
    for (const std::uint32_t id : ids) {
        block.image.erase(id);
        block.photo.erase(id);
    }
}

/// Replaces the tag wherever it is present, and does not add it.
void replace_tag(ExifBlock& block, std::uint32_t id, const Tag& tag) {
    for (Directory* directory : {&block.image, &block.photo}) {
        if (directory->contains(id)) {
            directory->at(id) = tag;
        }
    }
}

void move_block_out(Directory& directory, std::uint32_t id, std::string& destination) {
    const auto node = directory.extract(id);
    if (node && destination.empty()) {
        destination = node.mapped().data;
    }
}

void remove_private_tags(ExifBlock& block) {
    constexpr std::uint32_t camera_raw_serial_number = 0xFDE9;
    block.gps.clear();
    remove_tags(block, {EXIF_TAG_BODY_SERIAL_NUMBER, EXIF_TAG_LENS_SERIAL_NUMBER,
                        TIFFTAG_CAMERASERIALNUMBER, camera_raw_serial_number, EXIF_TAG_MAKER_NOTE});
    std::erase_if(block.image, [](const auto& entry) { return is_geotiff_tag(entry.first); });
}

void update_geometry_tags(ExifBlock& block, const Revision& revision) {
    const Tag width = number_tag(TagType::u32, static_cast<double>(revision.width));
    const Tag height = number_tag(TagType::u32, static_cast<double>(revision.height));
    replace_tag(block, EXIF_TAG_ORIENTATION, number_tag(TagType::u16, 1));
    replace_tag(block, EXIF_TAG_IMAGE_WIDTH, width);
    replace_tag(block, EXIF_TAG_IMAGE_LENGTH, height);
    replace_tag(block, EXIF_TAG_PIXEL_X_DIMENSION, width);
    replace_tag(block, EXIF_TAG_PIXEL_Y_DIMENSION, height);
    if (revision.was_transposed) {
        swap_tags(block.image, EXIF_TAG_X_RESOLUTION, EXIF_TAG_Y_RESOLUTION);
        swap_tags(block.photo, EXIF_TAG_FOCAL_PLANE_X_RESOLUTION,
                  EXIF_TAG_FOCAL_PLANE_Y_RESOLUTION);
    }
    if (revision.was_moved) {
        remove_tags(block, {EXIF_TAG_SUBJECT_AREA, EXIF_TAG_SUBJECT_LOCATION});
        block.interoperability.erase(EXIF_TAG_RELATED_IMAGE_WIDTH);
        block.interoperability.erase(EXIF_TAG_RELATED_IMAGE_LENGTH);
    }
}

void update_color_tags(ExifBlock& block, const Revision& revision) {
    constexpr double srgb = 1;
    constexpr double uncalibrated = 0xFFFF;
    if (!revision.is_srgb || revision.was_converted) {
        replace_tag(block, EXIF_TAG_COLOR_SPACE,
                    number_tag(TagType::u16, revision.is_srgb ? srgb : uncalibrated));
    }
    if (revision.was_converted) {
        // Cameras use the interoperability index to say whether an image is sRGB or Adobe RGB.
        block.interoperability.clear();
        remove_tags(block, {EXIF_TAG_WHITE_POINT, EXIF_TAG_PRIMARY_CHROMATICITIES,
                            EXIF_TAG_TRANSFER_FUNCTION, EXIF_TAG_GAMMA});
    }
}

}  // namespace

bool has_exif_orientation(std::string_view exif) {
    return parse_exif(exif).image.contains(EXIF_TAG_ORIENTATION);
}

void revise_exif(Metadata& metadata, const Revision& revision) {
    ExifBlock block = parse_exif(metadata.exif);
    if (revision.keeps_private &&
        (block.empty() || (block.is_partial && !revision.was_reoriented))) {
        return;
    }
    move_block_out(block.image, EXIF_TAG_XML_PACKET, metadata.xmp);
    move_block_out(block.image, EXIF_TAG_IPTC_NAA, metadata.iptc);
    std::erase_if(block.image, [](const auto& entry) { return is_storage_tag(entry.first); });
    if (!revision.keeps_private) {
        remove_private_tags(block);
    }
    update_geometry_tags(block, revision);
    update_color_tags(block, revision);
    metadata.exif = serialize_exif(std::move(block));
}

}  // namespace polyglaze::cli
