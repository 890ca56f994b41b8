#pragma once

#include <optional>
#include <random>
#include <string>

#include "image/plan/schedule.hpp"

// The space of schedules, as random steps from one valid schedule to another. The tuner searches
// it, and the tests walk through it. No step changes a type of sample, so none changes the result.

namespace polyglaze::image {

/// How far a field of a block may move among its possible values.
enum class Stride : std::uint8_t { adjacent, any };

/// Stores or fuses one node, or changes how one edge is read. Each pass that this changes gets its
/// block from the cost model. Returns nothing if the step that it drew leads to no valid schedule.
std::optional<Schedule> with_other_fusion(const Schedule& schedule, const GraphShape& shape,
                                          const hal::Description& device, std::mt19937& random);

/// Changes the geometry of one pass's block, or one of its other fields. It may return nothing, as
/// above.
std::optional<Schedule> with_other_block(const Schedule& schedule, const GraphShape& shape,
                                         const hal::Description& device, Stride stride,
                                         std::mt19937& random);

/// For people: a line for each node and each edge in which two schedules differ.
std::string describe_changes(const Schedule& from, const Schedule& to, const Graph& graph,
                             const GraphShape& shape);

}  // namespace polyglaze::image
