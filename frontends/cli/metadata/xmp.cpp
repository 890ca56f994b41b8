#include "metadata/xmp.hpp"

#include <exempi/xmpconsts.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <vector>

#include "metadata/property_names.hpp"
#include "metadata/xmp_tree.hpp"

namespace polyglaze::cli {
namespace {

/// Whether a property holds another image of the same scene (a preview, a depth map, a gain map),
/// or refers to one that followed the pixels in the input file.
bool is_embedded_image(const XmpProperty& property) {
    constexpr auto schemas = std::to_array<std::string_view>({
        "http://ns.google.com/photos/1.0/image/",
        "http://ns.google.com/photos/1.0/depthmap/",
        "http://ns.google.com/photos/1.0/container/",
        "http://ns.google.com/photos/dd/1.0/",
        "http://ns.adobe.com/hdr-gain-map/",
        "http://ns.apple.com/HDRGainMap/",
    });
    const auto is_its_schema = [&](std::string_view uri) {
        return property.schema.starts_with(uri);
    };
    const std::string name = property.path.substr(property.path.rfind(':') + 1);
    return std::ranges::any_of(schemas, is_its_schema) || names_preview(name) ||
           name == "PageInfo" || name == "HasExtendedXMP" || name.starts_with("MotionPhoto") ||
           name.starts_with("MicroVideo");
}

void remove_unwanted(XmpTree& tree, const Revision& revision) {
    const std::vector<XmpProperty> properties = tree.properties();
    // Go backward, so that the array indices in the remaining paths stay valid.
    for (const XmpProperty& property : std::views::reverse(properties)) {
        if (is_embedded_image(property) ||
            (!revision.keeps_private && names_private(property.path))) {
            tree.remove(property.schema.c_str(), property.path.c_str());
        }
    }
}

void swap_properties(XmpTree& tree, const char* schema, const char* first, const char* second) {
    const auto first_value = tree.value(schema, first);
    const auto second_value = tree.value(schema, second);
    if (first_value && second_value) {
        tree.replace(schema, first, *second_value);
        tree.replace(schema, second, *first_value);
    }
}

void update_geometry(XmpTree& tree, const Revision& revision) {
    if (revision.is_upright) {
        tree.replace(NS_TIFF, "Orientation", "1");
    }
    tree.replace(NS_TIFF, "ImageWidth", std::to_string(revision.width));
    tree.replace(NS_TIFF, "ImageLength", std::to_string(revision.height));
    tree.replace(NS_EXIF, "PixelXDimension", std::to_string(revision.width));
    tree.replace(NS_EXIF, "PixelYDimension", std::to_string(revision.height));
    if (revision.was_transposed) {
        swap_properties(tree, NS_TIFF, "XResolution", "YResolution");
        swap_properties(tree, NS_EXIF, "FocalPlaneXResolution", "FocalPlaneYResolution");
    }
    if (revision.was_moved) {
        tree.remove(NS_EXIF, "SubjectArea");
        tree.remove(NS_EXIF, "SubjectLocation");
    }
}

void update_samples(XmpTree& tree, const Revision& revision) {
    if (!revision.is_srgb || revision.was_converted) {
        tree.replace(NS_EXIF, "ColorSpace", revision.is_srgb ? "1" : "65535");
    }
    if (revision.was_converted) {
        tree.remove(NS_PHOTOSHOP, "ICCProfile");
        for (const char* name : {"WhitePoint", "PrimaryChromaticities", "TransferFunction"}) {
            tree.remove(NS_TIFF, name);
        }
    }
    if (revision.was_converted || revision.was_retyped) {
        tree.remove(NS_PHOTOSHOP, "ColorMode");
        for (const char* name : {"BitsPerSample", "SamplesPerPixel", "PhotometricInterpretation"}) {
            tree.remove(NS_TIFF, name);
        }
    }
}

}  // namespace

void revise_xmp(std::string& packet, const Revision& revision) {
    if (packet.empty()) {
        return;
    }
    XmpTree tree(packet);
    remove_unwanted(tree, revision);
    update_geometry(tree, revision);
    update_samples(tree, revision);

    // Serializing the tree also drops whatever the parser has skipped.
    if (tree.is_changed() || !revision.keeps_private) {
        packet = tree.serialize();
    }
}

}  // namespace polyglaze::cli
