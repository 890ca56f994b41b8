#pragma once

#include <exempi/xmp.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace polyglaze::cli {

struct XmpProperty {
    std::string schema;
    std::string path;  ///< Such as "Iptc4xmpExt:LocationShown[1]/Iptc4xmpExt:City".
};

/// How a property holds text.
enum class XmpForm { simple, bag, sequence, languages };

/// A parsed XMP packet, which has no properties if the packet is empty or damaged. Only one tree
/// can exist at a time: a second thread waits in the constructor.
class XmpTree {
public:
    explicit XmpTree(std::string_view packet);

    /// Every node, with parents before their children.
    std::vector<XmpProperty> properties() const;

    std::optional<std::string> value(const char* schema, const char* path) const;

    /// Does nothing if the property is there already. Only a bag or a sequence takes several texts.
    void add(const char* schema, const char* name, XmpForm form,
             const std::vector<std::string>& texts);

    /// Does nothing if the property is absent.
    void replace(const char* schema, const char* path, const std::string& text);

    void remove(const char* schema, const char* path);

    bool is_changed() const { return is_changed_; }

    /// A compact packet, or an empty string if there are no properties.
    std::string serialize() const;

private:
    /// Serializes the use of Exempi, which has global tables. Exempi also prints its errors to
    /// `std::cerr`, so this silences that stream; the command does not use it while it works on
    /// files.
    class ExempiLock {
    public:
        ExempiLock();
        ExempiLock(const ExempiLock&) = delete;
        ExempiLock& operator=(const ExempiLock&) = delete;
        ~ExempiLock();

    private:
        std::scoped_lock<std::mutex> lock_;
    };

    ExempiLock lock_;
    std::unique_ptr<std::remove_pointer_t<XmpPtr>, decltype(&xmp_free)> handle_;
    bool is_changed_ = false;
};

}  // namespace polyglaze::cli
