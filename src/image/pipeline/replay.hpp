#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compute/launch_list.hpp"
#include "image/pipeline/replay_buffers.hpp"
#include "image/pipeline/result_pool.hpp"
#include "image/pipeline/target.hpp"
#include "image/pipeline/traced_graph.hpp"
#include "image/render/settings.hpp"

namespace polyglaze::image {

/// A whole render as one list of launches on one device, with buffers of its own. To run it again
/// is to write the new values and memory into the list's slots, and to submit the list. Nothing in
/// that allocates memory, hashes or compares text.
class Replay {
public:
    /// Plans and builds for the graph, which must just have been traced. Returns null if the render
    /// needs the tile loop.
    static std::unique_ptr<Replay> make(const TracedGraph& traced, const Target& target,
                                        const RenderSettings& settings);

    /// What `make` has worked out.
    struct Parts {
        runtime::DevicePtr device;
        CompiledPlan compiled;
        Graph graph;
        GraphShape shape;
        TracedGraph::Locations locations;
        ReplayBuffers buffers;
        bool is_stoppable = false;
        std::optional<ImageValue> result_on_device;  ///< Its source has no buffer.
    };

    explicit Replay(Parts parts);

    enum class Binding {
        ready,
        needs_tile_loop,  ///< For the memory or time of this run. The list may serve a later one.
        outdated,         ///< The values need another plan or larger buffers, or the device closed.
    };

    /// Takes the latest values of the graph that it was made for, the pixels, and a target of the
    /// same kind.
    Binding bind(const TracedGraph& traced, const GraphTemplate& present, const Target& target);

    /// Runs what was bound, and waits for it if the caller's memory needs that. Returns the result
    /// if that stays on the device.
    std::shared_ptr<const ImageValue> run();

private:
    /// A source that the plan reads.
    struct Source {
        ImageId image = 0;
        std::optional<std::size_t> input;   // Of the template, unless the source is fixed.
        std::optional<std::size_t> upload;  // The step that brings it from the host.
    };

    const Plan& plan() const { return *parts_.compiled.plan; }
    TileBuffer& buffer_of(ImageId image) { return parts_.buffers.by_image[image]; }

    std::vector<compute::ListStep> make_steps();
    void add_source(ImageId id, std::vector<compute::ListStep>& steps);
    bool bind_source(const Source& source, const GraphTemplate& present, const Target& target);
    void bind_memory(ImageId image, const DeviceSource& memory);
    bool bind_result(const Target& target);
    template <class Transfer>
    bool bind_transfer(Transfer& transfer, const ConstImageView& view, ImageId image);
    bool is_short();
    bool bind_tiles(bool has_new_values);
    bool place_intermediate(ImageId id, const TileBuffer& reserved);

    Parts parts_;
    std::vector<Source> sources_;
    std::size_t first_kernel_ = 0;         // Among the steps. The kernels are consecutive.
    std::optional<std::size_t> download_;  // Likewise.
    compute::LaunchList list_;
    std::optional<ResultPool> results_;

    // These describe the latest `bind`.
    std::uint64_t revision_ = 0;
    std::vector<Rect> areas_;
    const ResultPool::Result* result_ = nullptr;
    bool must_wait_ = false;
    bool uploads_ = false;
    bool uses_user_queue_ = false;  // Whether one of the application's objects has a queue.
    bool is_short_ = false;
    bool has_new_buffers_ = true;  // Whether any, or its stride, has changed since `bind_tiles`.
};

}  // namespace polyglaze::image
