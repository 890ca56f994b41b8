#pragma once

#include <fstream>
#include <optional>
#include <vector>

#include "libvips.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {

/// An image that has an EXIF orientation, turned upright. Its first row may need the file's last,
/// so all of it is decoded first: in bands, which wait on the disk if there are several.
class UprightRows {
public:
    /// Reads the rest of `stored`, which is the reader of `image`.
    UprightRows(const vips::VImage& image, RowReader& stored, const PixelFormat& format);

    /// The region has the full width.
    void read(const Region& region, const ImageView& pixels);

private:
    /// Where a band lies in the upright image, and in the file.
    struct Block {
        Region region;
        std::int64_t offset = 0;
    };

    void read_bytes(std::int64_t offset, char* to, std::int64_t bytes);

    std::vector<Block> blocks_;
    std::optional<PixelBuffer> only_block_;
    std::fstream file_;
};

}  // namespace polyglaze::cli
