#pragma once

#include <optional>
#include <vector>

#include "image/plan/schedule.hpp"
#include "image/plan/window_groups.hpp"

// A long window *slides*: in place of its stage's code, a kernel moves it across the image and
// keeps what neighboring windows share (codegen/windows). The device alone decides that, and no
// schedule, since a sliding sum rounds differently from the stage's.
//
// A window that slides has a pass of its own, in which nothing else gathers. A window along the
// rows joins the one down the columns that follows it, unless it is too wide for a GPU's work
// group.

namespace polyglaze::image {

/// The shape as a device plans it. A window that slides there reads only its first input, and the
/// nodes that served only its other inputs are unused.
GraphShape with_sliding_windows(GraphShape shape, const hal::Description& device);

/// The windows that slide in one pass.
struct SlidingWindow {
    WindowOperation operation = WindowOperation::none;
    std::vector<EdgeId> edges;      ///< The one window's, or the first's and then the second's.
    Reach halo;                     ///< The longest reach of its class.
    std::int64_t sample_bytes = 4;  ///< See `SampleLevels::sample_bytes`.
    WindowGroup group;              ///< On a GPU. See `fit_to_window`.

    Reach reach(const Graph& graph) const;
    bool operator==(const SlidingWindow& other) const = default;
};

/// Returns nothing if none of the nodes that a pass computes slides.
std::optional<SlidingWindow> find_sliding_window(const GraphShape& shape,
                                                 const std::vector<NodeId>& computed);

/// The edge of the blocks that a CPU ranks, along an axis on which the window has this radius.
std::int64_t rank_block_edge(std::int64_t radius);

/// Chooses the work groups of a pass in which a window slides, in place of the scheduled ones. Each
/// launch chooses the size of their blocks, which is at least the one given here.
void fit_to_window(BlockShape& block, SlidingWindow& window, const hal::Description& device);

/// Whether the nodes of a pass keep the rule above.
bool can_slide_together(const GraphShape& shape, const Schedule& schedule,
                        const std::vector<NodeId>& computed);

}  // namespace polyglaze::image
