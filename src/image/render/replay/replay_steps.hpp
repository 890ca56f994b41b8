#pragma once

#include <cstddef>
#include <vector>

#include "image/render/replay/replay_buffers.hpp"

// The order of a replay's transfers and launches, and the area of each.

namespace polyglaze::image {

struct ReplayStep {
    enum class Kind { upload, launch, download };

    /// What a step does, whatever its area.
    struct Action {
        Kind kind = Kind::launch;
        ImageId image = 0;     ///< The one that it moves or writes.
        std::size_t pass = 0;  ///< For a launch.

        bool operator==(const Action& other) const = default;
    };

    Action action;
    Rect area = {};  ///< What it moves or computes.

    /// Set if the image's buffer holds only what a tile or a phase needs: that buffer, that part,
    /// and how much of the part is there after this step.
    const TileBuffer* reserved = nullptr;
    Rect held = {};
    Rect filled = {};
};

/// Works out the steps for a graph's present reaches and maps. It keeps its memory, so doing that
/// again allocates nothing.
class ReplaySteps {
public:
    void lay_out(const Plan& plan, const Graph& graph, const hal::Description& device,
                 const ReplayBuffers& buffers);

    const std::vector<ReplayStep>& all() const { return steps_; }

private:
    class Layout;

    std::vector<ReplayStep> steps_;

    // For each stored image.
    std::vector<Rect> needed_;
    std::vector<Rect> held_;
    std::vector<Rect> filled_;
};

}  // namespace polyglaze::image
