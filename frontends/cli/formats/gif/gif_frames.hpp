#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/gif/gif.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {

/// One image of a GIF file, which is drawn over what the earlier ones have left.
struct GifPatch {
    Region area;
    int disposal = DISPOSE_DO_NOT;
    GifPixels palette;  ///< At most one of its colors is transparent.
    std::vector<GifPixelType> indexes;
};

/// Turns whole frames into patches. A frame may have more colors than a palette, since each patch
/// has its own. So a patch draws only what changes, and is exact if that has few enough colors.
/// Otherwise they are reduced, with dithering.
class GifFramePlanner {
public:
    GifFramePlanner(std::int64_t width, std::int64_t height, bool has_alpha);

    /// Transparent pixels are all zero. `next` is empty for the last frame.
    GifPatch patch_for(const GifPixels& frame, const GifPixels& next);

private:
    struct Disposal {
        int mode;
        GifPixels canvas;  ///< What it leaves for the next frame.
    };

    Region changed_area(const GifPixels& canvas, const GifPixels& frame) const;

    /// The frame's pixels in the area. Those that the canvas has already are transparent.
    GifPixels changes(const GifPixels& canvas, const GifPixels& frame, const Region& area) const;

    std::optional<GifPatch> exact_patch(const GifPixels& canvas, const GifPixels& frame,
                                        const Region& area) const;

    /// May make the area larger, since only a frame's own area can be cleared.
    Disposal disposal_before(const GifPixels& next, const GifPixels& frame, Region& area) const;

    std::int64_t width_;
    std::int64_t height_;
    bool has_alpha_;
    GifPixels canvas_;  ///< Empty before the first frame.
};

}  // namespace polyglaze::cli
