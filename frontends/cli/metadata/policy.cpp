#include "metadata/policy.hpp"

#include <utility>

#include "formats/codec.hpp"
#include "metadata/exif.hpp"
#include "metadata/iptc.hpp"
#include "metadata/metadata.hpp"
#include "metadata/property_names.hpp"
#include "metadata/raw_profile.hpp"
#include "metadata/revision.hpp"
#include "metadata/tiff_tags.hpp"
#include "metadata/xmp.hpp"
#include "polyglaze/color_space.hpp"
#include "polyglaze/pixels.hpp"

namespace polyglaze::cli {
namespace {

/// The color space in which viewers display a page. Plain data has none.
ColorSpace displayed_space(const PixelFormat& format) {
    const Encoding encoding = format.encoding.value_or(Encoding{.curve = Curve::unspecified});
    if (encoding.space || encoding.curve == Curve::data) {
        return encoding.space;
    }
    if (encoding.curve == Curve::unspecified) {
        return ColorSpace::of(is_float(format.type) ? Curve::linear : Curve::srgb);
    }
    return ColorSpace::of(encoding.curve, encoding.primaries);
}

Revision revision_between(const Page& input, const Page& output) {
    const ColorSpace before = displayed_space(input.format);
    const ColorSpace after = displayed_space(output.format);

    Revision revision{.width = output.width, .height = output.height};
    revision.is_srgb = after && after.is_srgb();
    revision.was_converted =
        before && after && before != after && !(before.is_srgb() && after.is_srgb());
    revision.was_reoriented = input.orientation != 1;
    revision.is_upright = revision.was_reoriented || has_exif_orientation(input.metadata.exif);
    revision.was_transposed = swaps_axes(input.orientation);
    const std::pair upright_size = revision.was_transposed ? std::pair(input.height, input.width)
                                                           : std::pair(input.width, input.height);
    revision.was_resized = upright_size != std::pair(output.width, output.height);
    revision.was_retyped =
        input.format.type != output.format.type || input.format.channels != output.format.channels;
    return revision;
}

void revise_texts(Metadata& metadata, const Revision& revision) {
    std::erase_if(metadata.texts, [&](const auto& text) {
        const auto& keyword = text.first;
        return names_preview(keyword) || names_exif_geometry(keyword) ||
               (!revision.keeps_private && names_private(keyword));
    });
}

void revise_exr_attributes(Metadata& metadata, const Revision& revision) {
    std::erase_if(metadata.exr_attributes, [&](const ExrAttribute& attribute) {
        return !revision.keeps_private && names_private(attribute.name);
    });
}

}  // namespace

Metadata output_metadata(const Page& input, const Page& output, MetadataPolicy policy,
                         const PageEdits& edits) {
    Revision revision = revision_between(input, output);
    revision.keeps_private = policy == MetadataPolicy::all;
    revision.was_moved = edits.moved_pixels || revision.was_reoriented;
    revision.lost_pages = edits.lost_pages;

    Metadata metadata = input.metadata;
    if (revision.was_transposed) {
        std::swap(metadata.x_pixels_per_mm, metadata.y_pixels_per_mm);
    }
    if (policy == MetadataPolicy::none) {
        return {.x_pixels_per_mm = metadata.x_pixels_per_mm,
                .y_pixels_per_mm = metadata.y_pixels_per_mm};
    }

    // Texts and EXIF may contain blocks of the other kinds, so handle them first.
    unpack_raw_profiles(metadata);
    revise_texts(metadata, revision);
    revise_exif(metadata, revision);
    revise_xmp(metadata.xmp, revision);
    revise_iptc(metadata.iptc, revision);
    revise_tiff_tags(metadata.tiff_tags, revision);
    revise_exr_attributes(metadata, revision);
    return metadata;
}

}  // namespace polyglaze::cli
