#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace polyglaze::cli {

/// An open libtiff handle. Its messages become exceptions, and are never printed.
class TiffFile {
public:
    /// The mode is that of `TIFFOpen`.
    TiffFile(const std::filesystem::path& path, const char* mode);

    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    TIFF* get() const { return tiff_.get(); }

    /// Calls libtiff, and raises its reason if `call` returns false.
    void require(const std::function<bool()>& call);

    /// As `require`, but also raises an error if a decompressor has filled in damaged or missing
    /// data.
    void require_intact(const std::function<bool()>& call);

    /// Reads the next directory, if there is one. A chain that loops ends where it would repeat.
    bool next_directory();

    /// The value of a tag, or nullopt if the directory lacks it.
    template <class Value>
    std::optional<Value> find(std::uint32_t tag) const {
        Value value{};
        return TIFFGetField(get(), tag, &value) == 1 ? std::optional(value) : std::nullopt;
    }

    /// The value of a tag, or its default.
    template <class Value>
    Value value(std::uint32_t tag) const {
        Value value{};
        TIFFGetFieldDefaulted(get(), tag, &value);
        return value;
    }

    template <class... Values>
    void set(std::uint32_t tag, Values... values) {
        require([&] { return TIFFSetField(get(), tag, values...) == 1; });
    }

private:
    /// The messages that libtiff has given during one call.
    struct Messages {
        std::string first_error;
        std::string damage;
        bool has_loop = false;
    };

    static int on_error(TIFF* tiff, void* self, const char* module, const char* format,
                        va_list values);
    static int on_warning(TIFF* tiff, void* self, const char* module, const char* format,
                          va_list values);

    [[noreturn]] void fail() const;

    bool is_read_;
    Messages messages_;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace polyglaze::cli
