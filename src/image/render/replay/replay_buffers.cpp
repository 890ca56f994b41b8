#include "image/render/replay/replay_buffers.hpp"

#include <algorithm>

#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tiling/tile_areas.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {
namespace {

/// A list cannot be interrupted. So it has only a few tiles if the caller may want to stop it.
constexpr std::size_t max_tiles_in_list = 256;
constexpr std::size_t max_tiles_in_stoppable_list = 4;

/// A buffer holds its whole image if that has at most this many times the pixels that a tile needs.
/// It then serves whatever the reaches and maps become.
constexpr std::int64_t max_excess_of_whole = 4;

/// An image this small is held whole in any case.
constexpr std::int64_t small_image_pixels = 64 << 10;

bool is_worth_holding_whole(const Size& whole, const Size& needed) {
    return whole.pixels() <= std::max(max_excess_of_whole * needed.pixels(), small_image_pixels);
}

/// Whether a transfer of rows can bring the source to a device.
bool can_be_transferred(const Graph::Node& source) {
    const auto* host = std::get_if<HostSource>(&source.operation);
    return host != nullptr && host->place == Rect::of(source.size) &&
           is_device_type(host->view.format.type);
}

/// Whether a card has several tiles to move, which it could do in strips.
bool can_overlap_transfers(const CompiledPlan& compiled, const hal::Description& device) {
    if (uses_host_memory(device) || !device.has_buffers || device.shares_queue ||
        !device.pinned_memory_outlives_device || compiled.storage.splits_phases()) {
        return false;
    }
    const Plan& plan = *compiled.plan;
    bool has_several_tiles = false;
    for (ImageId id = 0; id < plan.images.size(); ++id) {
        const StoredImage& image = plan.images[id];
        int phases = 0;
        for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
            if (image.crosses_to_host() && std::ranges::count(plan.phases[phase].tiled, id) > 0) {
                ++phases;
                has_several_tiles |= compiled.tilings[phase].tile != compiled.tilings[phase].size;
            }
        }
        // An upload does not wait for kernels, so it must not replace what an earlier phase reads.
        if (phases > 1 || (phases == 1 && image.packing.planar)) {
            return false;
        }
    }
    return has_several_tiles;
}

class BufferPlanner {
public:
    BufferPlanner(const CompiledPlan& compiled, const Graph& graph, const hal::Description& device)
        : compiled_(compiled), plan_(*compiled.plan), graph_(graph), device_(device) {
        made_.by_image.resize(plan_.images.size());
        made_.overlaps_transfers = can_overlap_transfers(compiled, device);
        made_.sources.resize(made_.overlaps_transfers ? plan_.images.size() : 0);
    }

    std::optional<ReplayBuffers> run(bool is_stoppable) {
        if (!cut_tiles(is_stoppable ? max_tiles_in_stoppable_list : max_tiles_in_list)) {
            return std::nullopt;
        }
        for (std::size_t phase = 0; phase < plan_.phases.size(); ++phase) {
            if (!add_phase(phase)) {
                return std::nullopt;
            }
        }
        std::uint64_t budget = compiled_.memory_budget;
        if (made_.overlaps_transfers) {
            budget = std::min(budget / 2, heuristics::max_bytes_for_strips);
        }
        return bytes_ <= budget ? std::optional(std::move(made_)) : std::nullopt;
    }

private:
    bool cut_tiles(std::size_t max_tiles) {
        for (const Tiling& tiling : compiled_.tilings) {
            std::vector<Rect>& tiles = made_.tiles.emplace_back();
            for (TileQueue queue(Rect::of(tiling.size)); !queue.empty();) {
                tiles.push_back(queue.take(made_.overlaps_transfers ? tiling.size : tiling.tile));
                // A texture has exactly the size of its tile, so it cannot serve several.
                if (tiles.size() > (device_.has_buffers ? max_tiles : 1)) {
                    return false;
                }
            }
        }
        return true;
    }

    /// The most of an image that one of a phase's tiles needs.
    Size capacity_of(ImageId id, std::size_t phase) const {
        return made_.overlaps_transfers ? areas_[id].size()
                                        : compiled_.tilings[phase].capacity_of(id);
    }

    TileBuffer make_buffer(ImageId id, const Size& capacity) {
        const StoredImage& image = plan_.images[id];
        TileBuffer made = make_tile_buffer(image.packing, Rect::of(capacity));
        bytes_ += made.buffer->size();
        if (!image.is_source || !is_constant(graph_.nodes[image.node])) {
            made_.scratch.push_back(made.buffer);
        }
        return made;
    }

    bool add_phase(std::size_t phase) {
        if (!plan_.phases[phase].paged.empty()) {
            return false;
        }
        if (made_.overlaps_transfers) {
            needed_areas(plan_, graph_, plan_.phases[phase], made_.tiles[phase].front(), areas_);
        }
        std::vector<TileBuffer>& intermediates = made_.intermediates.emplace_back();
        for (const auto& [index, releases] : plan_.phases[phase].steps) {
            const Pass& pass = plan_.passes[index];
            const auto add_input = [&](const Pass::Input& input) {
                return !plan_.images[input.image].is_source || add_image(input.image, phase);
            };
            if (!std::ranges::all_of(pass.inputs, add_input) || !add_image(pass.output, phase)) {
                return false;
            }
            const bool is_intermediate = is_tile_intermediate(plan_.images[pass.output]);
            intermediates.push_back(is_intermediate ? made_.by_image[pass.output] : TileBuffer());
            for (const ImageId id : releases) {
                if (is_tile_intermediate(plan_.images[id]) && device_.has_buffers &&
                    !made_.overlaps_transfers) {
                    free_.push_back(made_.by_image[id].buffer);
                }
            }
        }
        return true;
    }

    bool add_image(ImageId id, std::size_t phase) {
        const StoredImage& image = plan_.images[id];
        const Size& size = plan_.size_of(graph_, id);
        if (image.is_spilled || (image.crosses_to_host() && !can_cross_whole(id, phase))) {
            return false;
        }
        TileBuffer& entry = made_.by_image[id];
        if (is_tile_intermediate(image)) {
            return add_part(id, phase);
        }
        if (is_callers_on_device(image)) {
            entry.rect = Rect::of(size);
            return true;
        }
        if (entry.buffer) {
            return true;
        }
        if (made_.overlaps_transfers && image.is_source && !is_constant(graph_.nodes[image.node])) {
            const bool fits = add_part(id, phase);
            made_.sources[id] = entry;
            return fits;
        }
        entry = make_buffer(id, size);
        return true;
    }

    /// For an image on the host.
    bool can_cross_whole(ImageId id, std::size_t phase) {
        const StoredImage& image = plan_.images[id];
        const Graph::Node& node = graph_.nodes[image.node];
        if ((image.is_source && !can_be_transferred(node)) ||
            !fits_one_buffer(image, node.size, device_)) {
            return false;
        }
        if (image.packing.is_histogram()) {
            // Only the counts of bytes are exact, however many tiles add to one buffer.
            const Tiling& tiling = compiled_.tilings[phase];
            return tiling.tile == tiling.size || image.packing.format.type == SampleType::u8;
        }
        const bool is_cheap_to_copy = made_.tiles[phase].size() == 1 &&
                                      is_worth_holding_whole(node.size, capacity_of(id, phase));
        made_.needs_host_memory_in_place |=
            !(image.is_source && is_constant(node)) && !is_cheap_to_copy;
        return true;
    }

    /// For an image of which a buffer holds only what a tile needs.
    bool add_part(ImageId id, std::size_t phase) {
        const StoredImage& image = plan_.images[id];
        const Size& whole = plan_.size_of(graph_, id);
        Size capacity = capacity_of(id, phase);
        const bool can_be_whole =
            made_.tiles[phase].size() == 1 && fits_one_buffer(image, whole, device_);
        if (can_be_whole && is_worth_holding_whole(whole, capacity)) {
            capacity = whole;
        }
        const auto is_enough = [&](const runtime::BufferPtr& buffer) {
            return buffer->size() >= image.packing.bytes(capacity);
        };
        if (const auto reused = std::ranges::find_if(free_, is_enough); reused != free_.end()) {
            made_.by_image[id] = {*reused, Rect::of(capacity)};
            free_.erase(reused);
        } else {
            made_.by_image[id] = make_buffer(id, capacity);
        }
        return fits_one_buffer(image, capacity, device_);
    }

    const CompiledPlan& compiled_;
    const Plan& plan_;
    const Graph& graph_;
    const hal::Description& device_;
    ReplayBuffers made_;
    std::vector<runtime::BufferPtr> free_;  // Those of intermediates that have been read.
    std::vector<Rect> areas_;               // What the present phase needs, if it is in strips.
    std::uint64_t bytes_ = 0;
};

}  // namespace

std::optional<ReplayBuffers> make_replay_buffers(const CompiledPlan& compiled, const Graph& graph,
                                                 const hal::Description& device,
                                                 bool is_stoppable) {
    return BufferPlanner(compiled, graph, device).run(is_stoppable);
}

}  // namespace polyglaze::image
