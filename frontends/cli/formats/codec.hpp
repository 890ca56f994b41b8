#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "metadata/metadata.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/pixels.hpp"

// The interface between the command and the codecs of all file formats. A codec raises a
// `std::runtime_error` whose text is only the reason, such as "it is truncated"; its caller adds
// the file's name.

namespace polyglaze::cli {

/// One page of a document, or one whole frame of an animation.
struct Page {
    std::int64_t width = 0;
    std::int64_t height = 0;

    /// The samples as the file stores them, with no color conversion. The encoding is always set,
    /// with the file's kind of alpha. Its `space` is set for CMYK and Lab, and if the file has
    /// color tags or is to get them. Otherwise its curve is `unspecified`, or `data` for bands that
    /// are not color.
    PixelFormat format;

    /// The bits of each sample in the file, if they are fewer than its type has. Such samples are
    /// scaled to the type's whole range.
    std::optional<int> bits = std::nullopt;

    int orientation = 1;  ///< The EXIF orientation, which is not applied to the rows.
    std::chrono::duration<double, std::milli> duration{};  ///< Of an animation's frame.
    Metadata metadata = {};

    /// Details that a decoder passes to the encoder of the same format, such as OpenEXR's windows
    /// and channel names. The encoder checks that they still fit the page.
    std::any layout = {};
};

/// What a file holds as a whole.
struct Contents {
    int pages = 1;  ///< Not counting previews, or the smaller levels of a pyramid.
    bool is_animation = false;
    int plays = 0;             ///< How many times an animation plays; 0 is forever.
    bool is_lossless = false;  ///< Set only by formats that can be lossy or lossless.
};

/// How a page may be decoded at a reduced size, because a step is about to shrink it.
struct Reduction {
    int factor = 1;  ///< Each decoded pixel stands for a square with this side: 2 or 4.

    // The page's pixels along each edge of one pixel of the step's result, before orientation.
    double across = 1;
    double down = 1;

    std::int64_t result_pixels = 0;
};

/// A stream of pages and their rows, each read once and in order. A decoder implements it, and an
/// encoder reads from it.
class PageReader {
public:
    virtual ~PageReader() = default;

    virtual Contents contents() const = 0;

    /// Moves to a later page, and reads its header but no pixels. Pages and rows may be skipped.
    virtual Page open_page(int index) = 0;

    /// Fills tightly packed pixels with the open page's next rows.
    virtual void read_rows(const ImageView& rows) = 0;

    /// Decodes all of the open page at a reduced size, which is rounded up. Returns nothing if the
    /// decoder cannot, or if that might change the step's result by more than the manual's
    /// tolerance. Either way, `read_rows` is not affected.
    virtual std::optional<PixelBuffer> read_reduced(const Page& /*page*/,
                                                    const Reduction& /*reduction*/) {
        return std::nullopt;
    }
};

struct DecoderOptions {
    /// A page that takes more bytes to decode is refused before they are allocated.
    std::uint64_t memory_budget = 0;

    /// Ignore color tags that cannot be understood, instead of refusing the file.
    bool ignores_damaged_tags = false;
};

enum class ChromaSubsampling { none_444, half_420 };

struct EncoderOptions {
    std::optional<int> quality = std::nullopt;  ///< Only if the user chose one.
    bool progressive = false;
    bool lossless = false;
    std::optional<ChromaSubsampling> subsampling = std::nullopt;  ///< Default: by quality.
};

/// Opens a decoder. The path is that of a regular file.
using OpenDecoder = std::unique_ptr<PageReader>(const std::filesystem::path& path,
                                                const DecoderOptions& options);

/// Writes all pages to a new file. They are upright, and in a pixel format that the file format
/// holds.
using Encode = void(const std::filesystem::path& path, PageReader& pages,
                    const EncoderOptions& options);

}  // namespace polyglaze::cli
