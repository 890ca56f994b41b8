#include "xmp.hpp"

#include <exempi/xmp.h>
#include <exempi/xmpconsts.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "property_names.hpp"
#include "revision.hpp"

namespace polyglaze::cli {
namespace {

/// Held while Exempi is in use. It has global tables, and it prints its errors to `std::cerr`,
/// which the command does not otherwise use while it works on files.
class ExempiLock {
public:
    ExempiLock() : lock_(mutex()) {
        [[maybe_unused]] static const bool is_started = xmp_init();
        std::cerr.setstate(std::ios::failbit);
    }
    ExempiLock(const ExempiLock&) = delete;
    ExempiLock& operator=(const ExempiLock&) = delete;
    ~ExempiLock() { std::cerr.clear(); }

private:
    static std::mutex& mutex() {
        static std::mutex instance;
        return instance;
    }

    std::scoped_lock<std::mutex> lock_;
};

class ExempiString {
public:
    XmpStringPtr get() const { return handle_.get(); }
    std::string str() const { return {xmp_string_cstr(get()), xmp_string_len(get())}; }

private:
    std::unique_ptr<std::remove_pointer_t<XmpStringPtr>, decltype(&xmp_string_free)> handle_{
        xmp_string_new(), xmp_string_free};
};

struct XmpProperty {
    std::string schema;
    std::string path;  ///< Such as "Iptc4xmpExt:LocationShown[1]/Iptc4xmpExt:City".
};

/// A parsed packet. It has no properties if the packet is damaged.
class XmpTree {
public:
    explicit XmpTree(std::string_view packet) {
        // Containers pad packets, and some writers end them with a zero byte.
        packet = packet.substr(0, packet.rfind('>') + 1);
        if (!xmp_parse(handle_.get(), packet.data(), packet.size())) {
            handle_.reset(xmp_new_empty());
        }
    }

    /// Every node, with parents before their children.
    std::vector<XmpProperty> properties() const {
        const std::unique_ptr<std::remove_pointer_t<XmpIteratorPtr>, decltype(&xmp_iterator_free)>
            nodes(xmp_iterator_new(handle_.get(), nullptr, nullptr, XMP_ITER_OMITQUALIFIERS),
                  xmp_iterator_free);
        const ExempiString schema;
        const ExempiString path;
        std::vector<XmpProperty> found;
        while (xmp_iterator_next(nodes.get(), schema.get(), path.get(), nullptr, nullptr)) {
            if (!path.str().empty()) {
                found.push_back({schema.str(), path.str()});
            }
        }
        return found;
    }

    std::optional<std::string> value(const char* schema, const char* path) const {
        const ExempiString text;
        if (!xmp_get_property(handle_.get(), schema, path, text.get(), nullptr)) {
            return std::nullopt;
        }
        return text.str();
    }

    /// Adds no property that is absent.
    void replace(const char* schema, const char* path, const std::string& text) {
        if (value(schema, path).value_or(text) != text) {
            is_changed_ |= xmp_set_property(handle_.get(), schema, path, text.c_str(), 0);
        }
    }

    void remove(const char* schema, const char* path) {
        if (xmp_has_property(handle_.get(), schema, path)) {
            is_changed_ |= xmp_delete_property(handle_.get(), schema, path);
        }
    }

    bool is_changed() const { return is_changed_; }

    /// As short as can be, since a JPEG has 64 KiB for it.
    std::string serialize() const {
        const ExempiString packet;
        const std::uint32_t options = XMP_SERIAL_USECOMPACTFORMAT;
        xmp_serialize_and_format(handle_.get(), packet.get(), options, 1, "\n", " ", 0);
        return packet.str();
    }

private:
    std::unique_ptr<std::remove_pointer_t<XmpPtr>, decltype(&xmp_free)> handle_{xmp_new_empty(),
                                                                                xmp_free};
    bool is_changed_ = false;
};

/// Whether it holds another image of the same scene (a preview, a depth map, a gain map), or refers
/// to one that followed the pixels in the input file.
bool is_embedded_image(const XmpProperty& property) {
    constexpr std::string_view schemas[] = {
        // NOLINT(*-avoid-c-arrays)
        "http://ns.google.com/photos/1.0/image/",     "http://ns.google.com/photos/1.0/depthmap/",
        "http://ns.google.com/photos/1.0/container/", "http://ns.google.com/photos/dd/1.0/",
        "http://ns.adobe.com/hdr-gain-map/",          "http://ns.apple.com/HDRGainMap/",
    };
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
    // Backwards, so that the indices in the paths that remain stay right.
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
    tree.replace(NS_TIFF, "Orientation", "1");
    tree.replace(NS_TIFF, "ImageWidth", std::to_string(revision.width));
    tree.replace(NS_TIFF, "ImageLength", std::to_string(revision.height));
    tree.replace(NS_EXIF, "PixelXDimension", std::to_string(revision.width));
    tree.replace(NS_EXIF, "PixelYDimension", std::to_string(revision.height));
    if (revision.was_transposed) {
        swap_properties(tree, NS_TIFF, "XResolution", "YResolution");
        swap_properties(tree, NS_EXIF, "FocalPlaneXResolution", "FocalPlaneYResolution");
    }
    if (revision.was_turned || revision.was_resized) {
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
    const ExempiLock lock;
    XmpTree tree(packet);
    remove_unwanted(tree, revision);
    update_geometry(tree, revision);
    update_samples(tree, revision);

    // Writing the tree anew also drops whatever the parser has skipped.
    if (tree.is_changed() || !revision.keeps_private) {
        packet = tree.properties().empty() ? "" : tree.serialize();
    }
}

}  // namespace polyglaze::cli
