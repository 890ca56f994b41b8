#include "image/pipeline/replay_buffers.hpp"

#include <algorithm>

#include "image/plan/tiling/memory_budget.hpp"
#include "image/render/tile_queue.hpp"

namespace polyglaze::image {
namespace {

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

class BufferPlanner {
public:
    BufferPlanner(const CompiledPlan& compiled, const Graph& graph, const hal::Description& device)
        : plan_(*compiled.plan), tilings_(compiled.tilings), graph_(graph), device_(device) {
        made_.by_image.resize(plan_.images.size());
    }

    std::optional<ReplayBuffers> run(std::uint64_t memory_budget, std::size_t max_tiles) {
        if (!cut_tiles(max_tiles)) {
            return std::nullopt;
        }
        for (std::size_t phase = 0; phase < plan_.phases.size(); ++phase) {
            if (!add_phase(phase)) {
                return std::nullopt;
            }
        }
        return bytes_ <= memory_budget ? std::optional(std::move(made_)) : std::nullopt;
    }

private:
    bool cut_tiles(std::size_t max_tiles) {
        for (const Tiling& tiling : tilings_) {
            std::vector<Rect>& tiles = made_.tiles.emplace_back();
            for (TileQueue queue(Rect::of(tiling.size)); !queue.empty();) {
                tiles.push_back(queue.take(tiling.tile));
                // A texture has exactly the size of its tile, so it cannot serve several.
                if (tiles.size() > (device_.has_buffers ? max_tiles : 1)) {
                    return false;
                }
            }
        }
        return true;
    }

    bool add_phase(std::size_t phase) {
        if (!plan_.phases[phase].paged.empty()) {
            return false;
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
                if (is_tile_intermediate(plan_.images[id]) && device_.has_buffers) {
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
            add_intermediate(id, phase);
        } else if (image.is_whole && (image.is_source || image.is_result)) {
            entry.rect = Rect::of(size);
        } else if (!entry.buffer) {
            entry = make_tile_buffer(image.packing, Rect::of(size));
            bytes_ += entry.buffer->size();
        }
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
        const bool is_constant = image.is_source && std::get<HostSource>(node.operation).owner;
        const bool is_cheap_to_copy =
            made_.tiles[phase].size() == 1 &&
            is_worth_holding_whole(node.size, tilings_[phase].capacity_of(id));
        made_.needs_host_memory_in_place |= !is_constant && !is_cheap_to_copy;
        return true;
    }

    void add_intermediate(ImageId id, std::size_t phase) {
        const StoredImage& image = plan_.images[id];
        const Size& whole = plan_.size_of(graph_, id);
        Size capacity = tilings_[phase].capacity_of(id);
        const bool can_be_whole =
            made_.tiles[phase].size() == 1 && fits_one_buffer(image, whole, device_);
        if (can_be_whole && is_worth_holding_whole(whole, capacity)) {
            capacity = whole;
        }
        const std::uint64_t bytes = image.packing.bytes(capacity);
        const auto is_enough = [&](const runtime::BufferPtr& buffer) {
            return buffer->size() >= bytes;
        };
        if (const auto reused = std::ranges::find_if(free_, is_enough); reused != free_.end()) {
            made_.by_image[id] = {*reused, Rect::of(capacity)};
            free_.erase(reused);
            return;
        }
        made_.by_image[id] = make_tile_buffer(image.packing, Rect::of(capacity));
        bytes_ += bytes;
    }

    const Plan& plan_;
    const std::vector<Tiling>& tilings_;
    const Graph& graph_;
    const hal::Description& device_;
    ReplayBuffers made_;
    std::vector<runtime::BufferPtr> free_;  // Those of intermediates that have been read.
    std::uint64_t bytes_ = 0;
};

}  // namespace

std::optional<ReplayBuffers> make_replay_buffers(const CompiledPlan& compiled, const Graph& graph,
                                                 const hal::Description& device,
                                                 std::uint64_t memory_budget,
                                                 std::size_t max_tiles) {
    return BufferPlanner(compiled, graph, device).run(memory_budget, max_tiles);
}

}  // namespace polyglaze::image
