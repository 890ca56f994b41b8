#include "files/reduced_input.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "channels.hpp"
#include "errors.hpp"
#include "metadata/exif.hpp"

namespace polyglaze::cli {
namespace {

/// At least this many reduced pixels are left along each edge of a pixel of the result.
constexpr double least_ratio_left = 2.5;

/// A smaller page takes only a few milliseconds to decode in full.
constexpr std::int64_t least_pixels_to_reduce = 1 << 20;

/// The reduced page is held whole. This much fits the smallest memory budget, with a rotated copy.
constexpr std::int64_t most_reduced_bytes = 64 << 20;

bool takes_reduced_input(const Filter& filter) {
    const auto has = [&](std::string_view name, std::string_view type) {
        return std::ranges::any_of(filter.parameters(), [&](const Parameter& parameter) {
            return parameter.name == name && parameter.type == type;
        });
    };
    return has("reduction", "int") && has("original", "ivec4");
}

/// Whether the tolerance, which is about ordinary colors, has a meaning for such pixels.
bool is_ordinary_color(const PixelFormat& format) {
    const ColorSpace& space = format.encoding->space;
    return !is_data(format) && (!space || !space.is_hdr());
}

std::int64_t reduced_length(std::int64_t length, int factor) {
    return (length + factor - 1) / factor;
}

/// The strongest reduction for a step that gives `result` from the page. Its factor may be 1.
Reduction reduction_for(const InputPage& page, const Image& result) {
    // A step that also crops shrinks only the part that it reads.
    const Region read = result.region_needed(page.image(), {0, 0, result.width(), result.height()});
    Reduction reduction{
        .across = static_cast<double>(read.width) / static_cast<double>(result.width()),
        .down = static_cast<double>(read.height) / static_cast<double>(result.height()),
        .result_pixels = result.width() * result.height()};
    if (swaps_axes(page.header().orientation)) {
        std::swap(reduction.across, reduction.down);
    }
    // At 1/8, libjpeg would skip the coefficients that tell how much detail is lost.
    for (const int factor : {2, 4}) {
        if (std::min(reduction.across, reduction.down) >= least_ratio_left * factor) {
            reduction.factor = factor;
        }
    }
    return reduction;
}

void tell_of_reduction(Step& step, const Page& page, int factor) {
    const Region place = upright_place(page, reduced_length(page.width, factor) * factor,
                                       reduced_length(page.height, factor) * factor);
    const std::array numbers{place.x, place.y, place.width, place.height};
    step.parameters.emplace_back("reduction", factor);
    step.parameters.emplace_back("original", std::vector<double>(numbers.begin(), numbers.end()));
}

bool accepts(const Step& step, const Image& image, const InputOpener& open) {
    try {
        apply_step(image, step, open);
        return true;
    } catch (const Error& error) {
        if (!is_usage_error(error)) {
            throw;
        }
        return false;
    }
}

}  // namespace

std::optional<ReducedResult> apply_to_reduced(InputPage& page, std::vector<Step> steps,
                                              const InputOpener& open) {
    const Image& full = page.image();
    if (steps.empty() || !takes_reduced_input(steps.front().filter) ||
        !is_ordinary_color(page.format()) ||
        full.width() * full.height() < least_pixels_to_reduce) {
        return std::nullopt;
    }
    Step& first = steps.front();
    const Reduction reduction = reduction_for(page, apply_step(full, first, open));
    const std::int64_t width = reduced_length(full.width(), reduction.factor);
    const std::int64_t height = reduced_length(full.height(), reduction.factor);
    if (reduction.factor == 1 || row_bytes(width, page.format()) * height > most_reduced_bytes) {
        return std::nullopt;
    }
    tell_of_reduction(first, page.header(), reduction.factor);
    if (!accepts(first, placeholder_image(width, height, page.format()), open)) {
        return std::nullopt;
    }
    const std::optional<Image> reduced = page.decode_reduced(reduction);
    if (!reduced) {
        return std::nullopt;
    }
    return ReducedResult{apply_steps(*reduced, steps, open), reduction.factor};
}

}  // namespace polyglaze::cli
