#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "formats/codec.hpp"
#include "os/scratch_file.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {

/// Where a page lies in a larger area that has the same first stored pixel, when both are upright.
Region upright_place(const Page& page, std::int64_t area_width, std::int64_t area_height);

/// An upright copy of tightly packed pixels.
PixelBuffer upright_copy(const ImageView& stored, int orientation);

/// Applies a page's EXIF orientation. The first upright row may need the file's last row, so the
/// whole page is decoded first. That happens in strips, which go to a temporary file if there are
/// several.
class UprightRows {
public:
    /// Reads all of the page's rows, in order, with `read_stored`.
    UprightRows(const Page& page, const std::function<void(const ImageView&)>& read_stored);

    /// Copies upright rows. The region must have the full width.
    void read(const Region& region, const ImageView& pixels);

private:
    /// Where a strip lies in the upright image, and its offset in the temporary file.
    struct Block {
        Region region;
        std::int64_t offset = 0;
    };

    void read_bytes(std::int64_t offset, char* to, std::int64_t bytes);

    std::vector<Block> blocks_;
    std::optional<PixelBuffer> only_block_;
    std::unique_ptr<os::ScratchFile> file_;
};

}  // namespace polyglaze::cli
