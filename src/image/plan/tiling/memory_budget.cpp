#include "image/plan/tiling/memory_budget.hpp"

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

/// Whether the image is whole, in memory that the library has allocated.
bool is_allocated_whole(const StoredImage& image) {
    return image.is_whole && !image.is_external;
}

/// What an image takes if it is whole. A source counts as 0, since it is allocated already.
std::uint64_t whole_bytes(const Plan& plan, const Graph& graph, ImageId id) {
    const StoredImage& image = plan.images[id];
    const bool is_counted = is_allocated_whole(image) && !image.is_source;
    return is_counted ? block_bytes(image, plan.size_of(graph, id)) : 0;
}

/// The moment at which whole images take the most memory.
struct Peak {
    std::uint64_t bytes = 0;
    ImageId newest = 0;  ///< The image whose allocation reaches the peak.
};

Peak peak_of_whole_images(const Plan& plan, const Graph& graph) {
    Peak peak;
    std::uint64_t live = 0;
    for (const Phase& phase : plan.phases) {
        for (const ImageId output : phase.outputs) {
            live += whole_bytes(plan, graph, output);
            if (live > peak.bytes) {
                peak = {live, output};
            }
        }
        for (const ImageId image : phase.last_to_need) {
            live -= whole_bytes(plan, graph, image);
        }
    }
    return peak;
}

/// The first whole image that does not fit one buffer, if any. Sources count, since they may have
/// to move to this device.
std::optional<ImageId> too_large_to_be_whole(const Plan& plan, const Graph& graph,
                                             const hal::Description& device) {
    for (ImageId id = 0; id < plan.images.size(); ++id) {
        const StoredImage& image = plan.images[id];
        if (is_allocated_whole(image) && !fits_one_buffer(image, plan.size_of(graph, id), device)) {
            return id;
        }
    }
    return std::nullopt;
}

}  // namespace

std::uint64_t block_bytes(const StoredImage& image, const Size& size) {
    return runtime::MemoryPool::size_class(image.packing.bytes(size));
}

bool fits_one_buffer(const StoredImage& image, const Size& size, const hal::Description& device) {
    const auto longest_edge = static_cast<std::uint64_t>(
        std::max(size.width * image.packing.texels_per_pixel(), size.height));
    return size.pixels() <= max_pixels_in_buffer &&
           image.packing.bytes(size) <= device.limits.max_allocation &&
           (image.packing.storage == Storage::buffer ||
            longest_edge <= device.limits.max_texture_edge);
}

std::string describe_largest_buffer(const hal::Description& device) {
    const std::string bytes = base::describe_bytes(device.limits.max_allocation);
    if (device.has_buffers) {
        return fmt::format("one buffer holds {} or {} pixels", bytes, max_pixels_in_buffer);
    }
    const char* note =
        device.has_textures_of(SampleType::f32) ? "" : ", where each float takes a texel";
    return fmt::format("one texture holds {} or {} texels each way{}", bytes,
                       device.limits.max_texture_edge, note);
}

bool whole_images_fit(const Plan& plan, const Graph& graph, const hal::Description& device,
                      std::uint64_t budget) {
    return !too_large_to_be_whole(plan, graph, device) &&
           peak_of_whole_images(plan, graph).bytes <= budget - budget / heuristics::budget_parts;
}

std::uint64_t memory_for_tiles(const Plan& plan, const Graph& graph, const hal::Description& device,
                               std::uint64_t budget) {
    const Peak peak = peak_of_whole_images(plan, graph);
    const std::optional<ImageId> too_large = too_large_to_be_whole(plan, graph, device);
    if (!too_large && peak.bytes <= budget) {
        return budget - peak.bytes;
    }
    const ImageId culprit = too_large.value_or(peak.newest);
    const std::uint64_t others = too_large ? 0 : peak.bytes - whole_bytes(plan, graph, culprit);
    const Packing& packing = plan.images[culprit].packing;
    const Size& size = plan.size_of(graph, culprit);
    base::fail(
        ErrorCode::limit_exceeded,
        "an image of {}x{} ({}, {}) must be whole on the device, to stay there or for a "
        "filter that has no reach; the memory limit leaves {}, and {}",
        size.width, size.height, describe(packing), base::describe_bytes(packing.bytes(size)),
        base::describe_bytes(budget - std::min(budget, others)), describe_largest_buffer(device));
}

}  // namespace polyglaze::image
