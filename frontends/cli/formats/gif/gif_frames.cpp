#include "formats/gif/gif_frames.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_map>
#include <utility>

#include "formats/common/animation.hpp"
#include "formats/gif/gif_palette.hpp"

namespace polyglaze::cli {
namespace {

constexpr std::size_t gif_palette_size = 256;

/// Converts the pixels to a palette and indexes, or returns nullopt if they have too many colors.
std::optional<GifPatch> indexed_patch(const GifPixels& pixels, const Region& area) {
    GifPatch patch{.area = area};
    patch.indexes.reserve(pixels.size());
    std::unordered_map<std::uint32_t, GifPixelType> index_of;
    for (const GifPixel pixel : pixels) {
        const auto [entry, is_new] =
            index_of.try_emplace(std::bit_cast<std::uint32_t>(pixel), index_of.size());
        if (is_new) {
            if (index_of.size() > gif_palette_size) {
                return std::nullopt;
            }
            patch.palette.push_back(pixel);
        }
        patch.indexes.push_back(entry->second);
    }
    return patch;
}

GifPatch dithered_patch(GifPixels pixels, const Region& area) {
    reduce_to_gif_palette(pixels, area.width);
    return indexed_patch(pixels, area).value();
}

/// Whether any opaque pixel must become transparent, which drawing over it cannot achieve.
bool needs_clearing(const GifPixels& before, const GifPixels& after) {
    return !std::ranges::equal(before, after, std::less_equal(), &GifPixel::alpha,
                               &GifPixel::alpha);
}

}  // namespace

GifFramePlanner::GifFramePlanner(std::int64_t width, std::int64_t height, bool has_alpha)
    : width_(width), height_(height), has_alpha_(has_alpha) {}

GifPatch GifFramePlanner::patch_for(const GifPixels& frame, const GifPixels& next) {
    Region area = canvas_.empty() ? Region{0, 0, width_, height_} : changed_area(canvas_, frame);
    Disposal disposal =
        next.empty() ? Disposal{DISPOSE_DO_NOT} : disposal_before(next, frame, area);

    std::optional<GifPatch> exact = exact_patch(canvas_, frame, area);
    GifPatch patch =
        exact ? *std::move(exact) : dithered_patch(changes(canvas_, frame, area), area);
    patch.disposal = disposal.mode;
    canvas_ = std::move(disposal.canvas);

    // Give the palette a transparent entry. Without one, some decoders make the canvas opaque or
    // clear it to a color.
    const bool has_entry = std::ranges::count(patch.palette, GifPixel{}) != 0;
    if (has_alpha_ && !has_entry && patch.palette.size() < gif_palette_size) {
        patch.palette.emplace_back();
    }
    return patch;
}

Region GifFramePlanner::changed_area(const GifPixels& canvas, const GifPixels& frame) const {
    return bounding_box(width_, height_, [&](std::int64_t i) { return canvas[i] != frame[i]; });
}

GifPixels GifFramePlanner::changes(const GifPixels& canvas, const GifPixels& frame,
                                   const Region& area) const {
    GifPixels pixels;
    pixels.reserve(area.width * area.height);
    for (std::int64_t y = area.y; y < area.y + area.height; ++y) {
        const std::int64_t first = y * width_ + area.x;
        for (std::int64_t i = first; i < first + area.width; ++i) {
            pixels.push_back(!canvas.empty() && canvas[i] == frame[i] ? GifPixel{} : frame[i]);
        }
    }
    return pixels;
}

std::optional<GifPatch> GifFramePlanner::exact_patch(const GifPixels& canvas,
                                                     const GifPixels& frame,
                                                     const Region& area) const {
    std::optional<GifPatch> patch = indexed_patch(changes(canvas, frame, area), area);
    // If that fails, try drawing every pixel: a full palette has no transparent entry to spare for
    // the unchanged ones.
    return patch || canvas.empty() ? patch : indexed_patch(changes({}, frame, area), area);
}

GifFramePlanner::Disposal GifFramePlanner::disposal_before(const GifPixels& next,
                                                           const GifPixels& frame,
                                                           Region& area) const {
    const auto gives_exact_next = [&](const GifPixels& canvas) {
        return !needs_clearing(canvas, next) &&
               exact_patch(canvas, next, changed_area(canvas, next));
    };
    if (gives_exact_next(frame)) {
        return {DISPOSE_DO_NOT, frame};
    }
    if (!canvas_.empty() && gives_exact_next(canvas_)) {
        return {DISPOSE_PREVIOUS, canvas_};
    }
    if (!needs_clearing(frame, next)) {
        return {DISPOSE_DO_NOT, frame};
    }
    area = bounding_box(width_, height_, [&](std::int64_t i) {
        return canvas_.empty() || canvas_[i] != frame[i] || frame[i].alpha > next[i].alpha;
    });
    GifPixels cleared = frame;
    for (std::int64_t y = area.y; y < area.y + area.height; ++y) {
        std::ranges::fill(std::span(cleared).subspan(y * width_ + area.x, area.width), GifPixel{});
    }
    return {DISPOSE_BACKGROUND, std::move(cleared)};
}

}  // namespace polyglaze::cli
