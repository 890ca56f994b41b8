#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "metadata/metadata.hpp"
#include "polyglaze/pixels.hpp"

// What the command knows of any file format. A codec raises a `std::runtime_error` whose text is
// the reason alone, such as "it is truncated"; its caller adds the file's name.

namespace polyglaze::cli {

/// One page of a document, or one whole frame of an animation.
struct Page {
    std::int64_t width = 0;
    std::int64_t height = 0;

    /// The samples as the file has them, with no conversion of color. The encoding is always
    /// given, with the file's kind of alpha. Its `space` is set if the file has color tags or is
    /// to get them, and for CMYK and Lab. Otherwise its curve is `unspecified`, or `data` for bands
    /// that are no colors.
    PixelFormat format;

    /// The bits of each sample in the file, if they are fewer than its type has. Such samples are
    /// scaled to the type's whole range.
    std::optional<int> bits = std::nullopt;

    int orientation = 1;  ///< As EXIF counts it. The rows are not turned.
    std::chrono::duration<double, std::milli> duration{};  ///< Of an animation's frame.
    Metadata metadata = {};

    /// What a decoder notes for its own format's encoder, such as OpenEXR's windows and channel
    /// names. The encoder checks that it still fits.
    std::any layout = {};
};

/// What a file holds as a whole.
struct Contents {
    int pages = 1;  ///< Without previews, and without the smaller levels of a pyramid.
    bool is_animation = false;
    int plays = 0;             ///< How often an animation runs; 0 is forever.
    bool is_lossless = false;  ///< Set by formats that can be either.
};

/// A file's pages and their rows, each read once and in order. A decoder is one, and an encoder
/// reads from one.
class PageReader {
public:
    virtual ~PageReader() = default;

    virtual Contents contents() const = 0;

    /// Moves to a later page, and reads its header but no pixels. Pages and rows may be left out.
    virtual Page open_page(int index) = 0;

    /// Fills tightly packed pixels with the open page's next rows.
    virtual void read_rows(const ImageView& rows) = 0;
};

struct DecoderOptions {
    /// A page that takes more bytes to decode is refused before they are allocated.
    std::uint64_t memory_budget = 0;

    /// Color tags that cannot be understood are left out, rather than being a reason to refuse.
    bool ignores_damaged_tags = false;
};

enum class ChromaSubsampling { none_444, half_420 };

struct EncoderOptions {
    std::optional<int> quality = std::nullopt;  ///< Only if the user chose one.
    bool progressive = false;
    bool lossless = false;
    std::optional<ChromaSubsampling> subsampling = std::nullopt;  ///< Else by the quality.
};

/// The path is that of a regular file.
using OpenDecoder = std::unique_ptr<PageReader>(const std::filesystem::path& path,
                                                const DecoderOptions& options);

/// Writes all pages, which are upright and in a format that the file holds, to a new file.
using Encode = void(const std::filesystem::path& path, PageReader& pages,
                    const EncoderOptions& options);

}  // namespace polyglaze::cli
