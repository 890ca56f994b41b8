#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/codec.hpp"

namespace polyglaze::cli {

/// How a format stores color beside alpha.
enum class StoredAlpha { straight, premultiplied };

/// A kind of file: how to recognize it, what it can hold, and its codec.
struct Format {
    std::string name;
    std::vector<std::string> extensions;  ///< With the point. The first is the usual one.

    /// Whether a file that starts with these bytes (up to 256) is of this kind.
    bool (*has_signature)(std::string_view start) = nullptr;
    OpenDecoder* open = nullptr;
    Encode* encode = nullptr;

    // What `encode` takes.
    std::vector<SampleType> depths;    ///< From the narrowest to the widest.
    std::vector<int> u16_bits = {16};  ///< The values of `Page::bits` that it can store `u16` in.
    std::vector<int> channels;  ///< Of grey or RGB, and alpha. `can_tag` admits CMYK and Lab.
    std::int64_t max_edge = 10'000'000;
    StoredAlpha alpha = StoredAlpha::straight;
    bool holds_extra_band = false;  ///< A second or fourth channel that is no alpha.
    bool holds_pages = false;       ///< Several, of any sizes, with no timing.
    bool holds_animation = false;   ///< Frames of one size and format, with their durations.

    /// Whether it can tag such samples with their encoding's `space`. Null if it has no tags.
    bool (*can_tag)(const PixelFormat& format) = nullptr;

    /// Most programs show only its first page and ignore its color tags. So an output gets more
    /// only from an input of the same kind, or tags from `--profile`.
    bool has_basic_readers = false;

    // The options that `encode` follows.
    bool has_quality = false;
    bool has_progressive = false;
    bool has_lossless = false;
    bool has_subsampling = false;
};

/// Whether two formats are variants of one, as PGM and PPM are.
inline bool are_same_kind(const Format& one, const Format& other) {
    return one.open == other.open;
}

}  // namespace polyglaze::cli
