#pragma once

#include <functional>
#include <map>
#include <vector>

#include "image/render/launch_pacer.hpp"
#include "image/render/page_cache.hpp"
#include "image/render/render_resources.hpp"
#include "image/render/tile_attempt.hpp"

namespace polyglaze::image {

/// The same error, with the device's name in its message.
Error error_on(const runtime::Device& device, const Error& error);

/// Runs a render's tiles on one device. It turns a tile into a few tasks (pack the sources into
/// staging memory, run the passes, unpack the result), and the scheduler overlaps the tasks of
/// different tiles.
class TileRunner {
public:
    /// What the device has done in one phase, for the report.
    struct PhaseCounts {
        std::uint64_t tiles = 0;
        std::uint64_t tiles_raced = 0;  ///< Begun although another device already had them.
        std::uint64_t halvings = 0;     ///< Of the tile size, after memory ran out.
    };

    /// Builds the kernels. `planned` is the request's plan for the device.
    TileRunner(const RenderRequest& request, RenderRequest::DevicePlan planned,
               runtime::DevicePtr device);

    const runtime::DevicePtr& device() const { return device_; }
    const CompiledPlan& compiled() const { return compiled_; }
    const Plan& plan() const { return *compiled_.plan; }
    const Graph& graph() const { return *graph_; }
    const std::vector<Tiling>& tilings() const { return compiled_.tilings; }

    /// With `in_background`, worker threads queue the kernels, and tiles may be abandoned while
    /// they run. For `check_for_stop`, see `LaunchPacer::Options`.
    void begin_phase(std::size_t index, bool in_background, std::function<void()> check_for_stop);
    const Phase& phase() const { return plan().phases[phase_]; }
    const Tiling& tiling() const { return compiled_.tilings[phase_]; }

    /// The largest tile that the device takes at present.
    const Size& tile_size() const { return tile_size_; }

    /// The part of an area of that size, from its top left, that is worth taking as one tile.
    Size short_tile(const Rect& area) { return pacer_.short_tile(phase(), area); }

    /// Submits the tasks for the attempt's tile. If the tile goes to the host, `on_delivery` is
    /// told whether it has arrived there.
    void submit(TileAttempt& attempt, RenderResources& resources,
                std::function<void(bool)> on_delivery);

    /// Counts an attempt that has delivered its tile.
    void record_success(const TileAttempt& attempt);

    /// Call this when a tile has run out of memory. Returns false if no tile can be smaller.
    bool shrink_below(const Size& failed);

    void record_race() { ++phase_counts_[phase_].tiles_raced; }

    const std::vector<PhaseCounts>& phase_counts() const { return phase_counts_; }

    const LaunchPacer& pacer() const { return pacer_; }

    /// The device's time in each pass, if the render is timed.
    const std::vector<double>& kernel_seconds() const { return kernel_seconds_; }

private:
    /// Some rows of a tile buffer, which one task copies.
    struct Band {
        Rect area;
        runtime::Range bytes = {};
    };

    TileBuffer submit_passes(TileAttempt& attempt, RenderResources& resources);
    void provide_inputs(const Pass& pass, TileAttempt& attempt, RenderResources& resources);
    void submit_pass(std::size_t index, TileAttempt& attempt);
    runtime::Event submit_launch(std::size_t index, const LaunchPacer::Launch& launch,
                                 TileAttempt& attempt);
    TileBuffer buffer_for(ImageId id, TileAttempt& attempt, RenderResources& resources) const;
    RowsInPlace usable_in_place(ImageId id, const TileAttempt& attempt,
                                RenderResources& resources) const;
    bool copies_inline() const;
    std::vector<Band> bands_of(ImageId id, const Rect& area,
                               const RenderResources& resources) const;
    void submit_delivery(const TileBuffer& result, TileAttempt& attempt, RenderResources& resources,
                         std::function<void(bool)> on_delivery) const;
    runtime::Predecessors submit_writes(const std::vector<Band>& bands, const TileBuffer& result,
                                        const TileAttempt& attempt,
                                        RenderResources& resources) const;
    void submit_read(ImageId id, TileAttempt& attempt, RenderResources& resources) const;
    const TileBuffer& pages_of(ImageId id, RenderResources& resources);
    bool load_missing_pages();

    runtime::DevicePtr device_;
    bool is_timed_;
    std::shared_ptr<const Graph> graph_;
    CompiledPlan compiled_;
    LaunchPacer pacer_;
    std::vector<compute::KernelArguments> arguments_;  // For each pass.
    std::vector<PhaseCounts> phase_counts_;
    std::vector<double> kernel_seconds_;

    std::size_t phase_ = 0;
    bool in_background_ = false;
    Size tile_size_;
    std::uint64_t successes_at_this_size_ = 0;
    std::map<ImageId, PageCache> page_caches_;

    // For each stored image, while a tile is being submitted.
    std::vector<Rect> areas_;
    std::vector<TileBuffer> buffers_;
};

}  // namespace polyglaze::image
