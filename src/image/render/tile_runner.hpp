#pragma once

#include <vector>

#include "image/render/compiled_plan.hpp"
#include "image/render/page_cache.hpp"
#include "image/render/render_resources.hpp"
#include "image/render/tile_attempt.hpp"

namespace polyglaze::image {

/// For only some images, since a long graph may have thousands of phases.
template <class Value>
using ByImage = std::map<ImageId, Value>;

/// The same error, naming the device.
Error error_on(const runtime::Device& device, const Error& error);

/// One device's way to do a render. It turns a tile into a few tasks (fill pinned memory, run the
/// passes, empty pinned memory), and the scheduler overlaps those of different tiles.
class TileRunner {
public:
    /// What one device has done in one phase.
    struct Record {
        std::uint64_t tiles = 0;
        std::uint64_t taken_over = 0;
        std::uint64_t shrinkings = 0;
    };

    /// Plans, and builds the kernels. `peers` is as in `TileLimits`.
    TileRunner(const RenderRequest& brief, runtime::DevicePtr device, std::size_t peers);

    const runtime::DevicePtr& device() const { return device_; }
    const Plan& plan() const { return *ready_.plan; }
    const Graph& graph() const { return *graph_; }
    const std::vector<Tiling>& tilings() const { return ready_.tilings; }

    /// With `in_background`, no kernel is queued by the calling thread, and tiles may be left
    /// behind.
    void begin_phase(std::size_t index, bool in_background);
    const Phase& phase() const { return plan().phases[phase_]; }
    const Tiling& tiling() const { return ready_.tilings[phase_]; }

    /// The largest that it takes just now.
    const Size& tile_size() const { return tile_size_; }

    /// Submits the tasks for the flight's tile. `then` goes with its delivery, if it has one.
    void submit(TileAttempt& flight, RenderResources& stores, std::function<void(bool)> then);

    /// For a flight that has delivered its tile.
    void note_success(const TileAttempt& flight);

    /// For one that ran out of memory. Returns false if no tile can be smaller.
    bool shrink_below(const Size& failed);

    void note_take_over() { ++records_[phase_].taken_over; }

    const std::vector<Record>& records() const { return records_; }
    std::uint64_t programs_compiled() const { return ready_.programs_compiled; }
    bool was_planned() const { return ready_.was_planned; }

    /// For each pass, if the render is timed.
    const std::vector<double>& kernel_seconds() const { return kernel_seconds_; }

private:
    TileBuffer submit_passes(TileAttempt& flight, RenderResources& stores);
    runtime::Event submit_pass(std::size_t index, const Rect& area,
                               const ByImage<TileBuffer>& pieces, const ByImage<TileBuffer>& pages);
    TileBuffer piece_of(std::size_t slot, const Rect& area, RenderResources& stores) const;
    std::span<std::byte> usable_in_place(const StoredImage& slot, const Rect& area,
                                         RenderResources& stores) const;
    void submit_fill(std::size_t slot, const TileBuffer& piece, TileAttempt& flight,
                     RenderResources& stores) const;
    const TileBuffer& pages_of(std::size_t slot, RenderResources& stores);
    bool load_missing_pages();

    runtime::DevicePtr device_;
    bool is_timed_;
    std::shared_ptr<const Graph> graph_;
    CompiledPlan ready_;
    std::vector<Record> records_;
    std::vector<double> kernel_seconds_;

    std::size_t phase_ = 0;
    bool in_background_ = false;
    Size tile_size_;
    std::uint64_t successes_at_this_size_ = 0;
    ByImage<PageCache> page_caches_;
    std::vector<Rect> areas_;
};

}  // namespace polyglaze::image
