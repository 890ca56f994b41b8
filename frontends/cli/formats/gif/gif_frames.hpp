#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/gif/gif.hpp"
#include "polyglaze/region.hpp"

namespace polyglaze::cli {

/// One image of a GIF file, which is drawn over the canvas that the earlier images have left.
struct GifPatch {
    Region area;
    int disposal = DISPOSE_DO_NOT;
    GifPixels palette;  ///< At most one of its colors is transparent.
    std::vector<GifPixelType> indexes;
};

/// Turns whole frames into patches. Each patch has its own palette, so a frame may have more colors
/// than one palette holds. A patch draws only the pixels that change, and is exact if those have
/// few enough colors. Otherwise the colors are reduced, with dithering.
class GifFramePlanner {
public:
    GifFramePlanner(std::int64_t width, std::int64_t height, bool has_alpha);

    /// The patch that draws `frame`, in which transparent pixels must be all zero. `next` is the
    /// following frame, and is empty for the last one.
    GifPatch patch_for(const GifPixels& frame, const GifPixels& next);

private:
    struct Disposal {
        int mode;
        GifPixels canvas;  ///< The canvas that the disposal leaves for the next frame.
    };

    Region changed_area(const GifPixels& canvas, const GifPixels& frame) const;

    /// The frame's pixels in the area. Pixels that already match the canvas become transparent.
    GifPixels changes(const GifPixels& canvas, const GifPixels& frame, const Region& area) const;

    std::optional<GifPatch> exact_patch(const GifPixels& canvas, const GifPixels& frame,
                                        const Region& area) const;

    /// Chooses how `frame` is disposed of before `next`. It may enlarge `area`, since only a
    /// frame's own area can be cleared.
    Disposal disposal_before(const GifPixels& next, const GifPixels& frame, Region& area) const;

    std::int64_t width_;
    std::int64_t height_;
    bool has_alpha_;
    GifPixels canvas_;  ///< Empty before the first frame.
};

}  // namespace polyglaze::cli
