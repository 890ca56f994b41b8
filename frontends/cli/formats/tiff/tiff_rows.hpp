#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "formats/codec.hpp"
#include "formats/tiff/tiff_file.hpp"
#include "pixel_buffer.hpp"

namespace polyglaze::cli {

/// The samples that libtiff decodes from a directory.
struct TiffSamples {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    int per_pixel = 1;
    int bits = 8;
    SampleType type = SampleType::u8;  ///< The narrowest type that holds the samples.
    std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
};

/// Describes the open directory's samples, or raises the reason why they cannot be read.
TiffSamples tiff_samples_of(const TiffFile& file);

/// Reads the rows of a directory from the top down, whether it has strips or tiles, in planes or
/// not. The samples come interleaved, and widened to their type but not scaled. YCbCr comes as RGB,
/// and LogLuv as floats of XYZ. Only one row of strips or tiles is held at a time.
class TiffRows {
public:
    /// `file` must stay at its directory while this object lives. Raises an error if pixel data is
    /// missing.
    TiffRows(std::filesystem::path path, TiffFile& file, const TiffSamples& samples,
             const DecoderOptions& options);

    void read(std::byte* row);

private:
    enum class Method {
        blocks,     ///< Whole strips or tiles.
        scanlines,  ///< Single rows of strips that are too large to hold.
        rgba,       ///< Whole strips or tiles through `TIFFRGBAImage`, which upsamples chroma.
    };

    /// The sizes of the strips or tiles in the file.
    struct StoredSizes {
        std::uint64_t largest = 0;
        double total = 0;
    };

    void choose_method();
    StoredSizes stored_sizes() const;
    double decoded_row_size() const;
    void read_block_row();
    void read_block(int plane, std::uint32_t column, std::byte* block);
    void read_block_row_as_rgb();
    TiffFile& file_for_plane(int plane);

    std::filesystem::path path_;
    TiffFile& file_;
    TiffSamples samples_;
    int planes_;
    Method method_ = Method::blocks;

    // A block is what one call of libtiff decodes. A block row is all the blocks that hold the same
    // rows.
    std::uint32_t block_width_ = 0;
    std::uint32_t block_height_ = 0;
    std::uint32_t blocks_across_ = 1;
    std::size_t block_pitch_ = 0;

    /// Left uninitialized, so that a block that lacks its data is refused without touching any
    /// memory.
    std::optional<PixelBuffer> block_row_;

    /// One more handle for each further plane. A handle decodes one strip at a time, so reading
    /// planes by scanlines takes one for each.
    std::vector<std::unique_ptr<TiffFile>> further_files_;

    std::uint32_t next_row_ = 0;
};

}  // namespace polyglaze::cli
