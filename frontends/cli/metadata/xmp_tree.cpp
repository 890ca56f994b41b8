#include "metadata/xmp_tree.hpp"

#include <cstdint>
#include <iostream>

namespace polyglaze::cli {
namespace {

std::mutex exempi_mutex;

class ExempiString {
public:
    XmpStringPtr get() const { return handle_.get(); }
    std::string str() const { return {xmp_string_cstr(get()), xmp_string_len(get())}; }

private:
    std::unique_ptr<std::remove_pointer_t<XmpStringPtr>, decltype(&xmp_string_free)> handle_{
        xmp_string_new(), xmp_string_free};
};

}  // namespace

XmpTree::ExempiLock::ExempiLock() : lock_(exempi_mutex) {
    [[maybe_unused]] static const bool is_started = xmp_init();
    std::cerr.setstate(std::ios::failbit);
}

XmpTree::ExempiLock::~ExempiLock() {
    std::cerr.clear();
}

XmpTree::XmpTree(std::string_view packet) : handle_(xmp_new_empty(), xmp_free) {
    // Containers pad packets, and some writers end them with a zero byte.
    packet = packet.substr(0, packet.rfind('>') + 1);
    if (!packet.empty() && !xmp_parse(handle_.get(), packet.data(), packet.size())) {
        handle_.reset(xmp_new_empty());
    }
}

std::vector<XmpProperty> XmpTree::properties() const {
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

std::optional<std::string> XmpTree::value(const char* schema, const char* path) const {
    const ExempiString text;
    if (!xmp_get_property(handle_.get(), schema, path, text.get(), nullptr)) {
        return std::nullopt;
    }
    return text.str();
}

void XmpTree::add(const char* schema, const char* name, XmpForm form,
                  const std::vector<std::string>& texts) {
    XmpPtr tree = handle_.get();
    if (texts.empty() || xmp_has_property(tree, schema, name)) {
        return;
    }
    const char* first = texts.front().c_str();
    if (form == XmpForm::simple) {
        is_changed_ |= xmp_set_property(tree, schema, name, first, 0);
    } else if (form == XmpForm::languages) {
        is_changed_ |= xmp_set_localized_text(tree, schema, name, "", "x-default", first, 0);
    } else {
        const std::uint32_t array =
            form == XmpForm::bag ? XMP_PROP_ARRAY_IS_UNORDERED : XMP_PROP_ARRAY_IS_ORDERED;
        for (const std::string& text : texts) {
            is_changed_ |= xmp_append_array_item(tree, schema, name, array, text.c_str(), 0);
        }
    }
}

void XmpTree::replace(const char* schema, const char* path, const std::string& text) {
    if (value(schema, path).value_or(text) != text) {
        is_changed_ |= xmp_set_property(handle_.get(), schema, path, text.c_str(), 0);
    }
}

void XmpTree::remove(const char* schema, const char* path) {
    if (xmp_has_property(handle_.get(), schema, path)) {
        is_changed_ |= xmp_delete_property(handle_.get(), schema, path);
    }
}

std::string XmpTree::serialize() const {
    if (properties().empty()) {
        return {};
    }
    constexpr std::uint32_t least_padding = 1;  // Zero would ask for 2 KiB.
    const ExempiString packet;
    xmp_serialize_and_format(handle_.get(), packet.get(), XMP_SERIAL_USECOMPACTFORMAT,
                             least_padding, "\n", " ", 0);
    return packet.str();
}

}  // namespace polyglaze::cli
