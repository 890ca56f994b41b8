#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/codec.hpp"

namespace polyglaze::cli {

/// How a file format stores color when there is alpha.
enum class StoredAlpha { straight, premultiplied };

/// A file format: how to recognize it, what it can hold, and its codec.
struct Format {
    std::string name;
    std::vector<std::string> extensions;  ///< With the dot. The first is the usual one.

    /// Whether a file that starts with these bytes (up to 256) is of this kind.
    bool (*has_signature)(std::string_view start) = nullptr;
    OpenDecoder* open = nullptr;
    Encode* encode = nullptr;

    bool has_reduced_decoding = false;  ///< Whether its reader has `read_reduced`.

    // The pixels that `encode` accepts.
    std::vector<SampleType> depths;    ///< From the narrowest to the widest.
    std::vector<int> u16_bits = {16};  ///< The values of `Page::bits` allowed for `u16`.
    std::vector<int> channels;  ///< For grey or RGB, with alpha. CMYK and Lab depend on `can_tag`.
    std::int64_t max_edge = 10'000'000;
    StoredAlpha alpha = StoredAlpha::straight;
    bool holds_extra_band = false;  ///< A second or fourth channel that is not alpha.
    bool holds_pages = false;       ///< Several images of any sizes, with no timing.
    bool holds_animation = false;   ///< Frames of one size and format, with their durations.

    /// Whether the format can tag such samples with their encoding's `space`. Null if the format
    /// has no color tags.
    bool (*can_tag)(const PixelFormat& format) = nullptr;

    /// Whether most programs show only a file's first page and ignore its color tags. Such an
    /// output gets several pages or tags only from an input of the same kind, or tags from
    /// `--profile`.
    bool has_basic_readers = false;

    // The options that `encode` supports.
    bool has_quality = false;
    bool has_progressive = false;
    bool has_lossless = false;
    bool has_subsampling = false;
};

/// Whether two formats are variants of the same format, as PGM and PPM are.
inline bool are_same_kind(const Format& one, const Format& other) {
    return one.open == other.open;
}

}  // namespace polyglaze::cli
