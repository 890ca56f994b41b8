#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compute/launch_list.hpp"
#include "image/plan/heuristics.hpp"
#include "image/render/render_devices.hpp"
#include "image/render/replay/replay_steps.hpp"

namespace polyglaze::image {

/// A whole render as one list of launches on one device, with buffers of its own. To run it again
/// is to write the new values and memory into the list's slots, and to submit the list. Nothing in
/// that allocates memory, hashes or compares text.
class Replay {
public:
    /// For a request that `devices` are ready for. Returns null if the render needs the tile loop.
    static std::unique_ptr<Replay> make(const RenderRequest& request, const RenderDevices& devices,
                                        const RenderSettings& settings);

    const runtime::DevicePtr& device() const { return device_; }
    const CompiledPlan& compiled() const { return compiled_; }
    const GraphShape& shape() const { return shape_; }
    bool overlaps_transfers() const { return buffers_.overlaps_transfers; }
    const Packing& result_packing() const { return plan().images[plan().results.front()].packing; }

    /// Between runs the holder may give its sources other memory. It may also change uniforms and
    /// footprints within the shape, and must then call `note_new_values`.
    Graph& graph() { return graph_; }
    void note_new_values() { has_new_values_ = true; }

    /// Leaves to the tile loop all runs whose launches that would cut, and not only the long ones.
    void take_only_short_runs() { max_seconds_ = heuristics::short_launch_seconds; }

    enum class Binding {
        ready,
        needs_tile_loop,  ///< For the memory or time of this run. The list may serve a later one.
        outdated,         ///< The values need larger buffers, or the device has closed.
    };

    // These take the graph as it is now, and a destination of the kind that the replay was made
    // for. Memory on the device must not be a source's too.
    Binding bind(const ImageView& destination);
    Binding bind(const DeviceSource& destination);

    /// For a result that is a histogram, which a run then leaves in `counts`.
    Binding bind_counts();
    const std::vector<std::byte>& counts() const { return counts_; }

    /// Runs what was bound, and waits for it if the caller's memory needs that. The caller keeps
    /// the device in use.
    runtime::Event run();

    /// Lets go of the sources and the destination, and returns its own memory to the device's pool
    /// until the next run.
    void release_memory();

private:
    Replay(const RenderRequest& request, const TileRunner& runner, ReplayBuffers buffers,
           bool is_stoppable);

    const Plan& plan() const { return *compiled_.plan; }
    TileBuffer& buffer_of(ImageId image) { return buffers_.by_image[image]; }

    bool bind_sources(const ImageView* destination);
    Binding bind_list(bool ends_on_host);
    void lay_out();
    compute::ListStep list_step_for(const ReplayStep::Action& action);
    void fill_constants();
    bool bind_source(ImageId id, const ImageView* destination);
    void bind_memory(ImageId image, const DeviceSource& memory);
    bool bind_view(ImageId image, const ConstImageView& view);
    bool bind_steps();
    template <class Transfer>
    std::byte* bind_transfer(Transfer& transfer, const ReplayStep& step);
    bool place(const ReplayStep& step);
    bool is_short() const;

    /// Where the pixels of an image on the host are.
    struct HostRows {
        std::byte* first = nullptr;
        hal::Region region;
        bool may_work_in_place = false;
    };

    runtime::DevicePtr device_;
    CompiledPlan compiled_;
    Graph graph_;
    GraphShape shape_;
    ReplayBuffers buffers_;
    bool is_stoppable_;
    double max_seconds_ = heuristics::long_launch_seconds;
    std::uint64_t device_serial_;

    ReplaySteps steps_;
    std::optional<compute::LaunchList> list_;
    std::vector<ReplayStep::Action> listed_;  // What each step of the list does.

    // These describe the latest `bind`.
    std::vector<HostRows> host_rows_;  // For each stored image.
    std::vector<std::byte> counts_;
    bool must_wait_ = false;
    bool uploads_ = false;
    bool uses_user_queue_ = false;       // Whether one of the application's objects has a queue.
    bool has_strips_with_gaps_ = false;  // Between their rows, on the host.
    bool is_short_ = false;
    bool has_new_values_ = true;
    bool has_new_buffers_ = true;  // Whether any, or its stride, has changed since `bind_steps`.
};

}  // namespace polyglaze::image
