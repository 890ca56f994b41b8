#pragma once

#include <optional>

#include "image/plan/pass.hpp"

// The schedules that renders use unless they are given another. The numbers are in heuristics.hpp.

namespace polyglaze::image {

/// The schedule that the cost model expects to be fastest. Images between passes hold samples of
/// the type `intermediates`.
Schedule default_schedule(const GraphShape& shape, const hal::Description& device,
                          SampleType intermediates = SampleType::f32);

/// The block that the cost model gives a pass. Returns nothing for a pass that it would cut.
std::optional<BlockShape> default_block(const GraphShape& shape, const Pass& pass,
                                        const hal::Description& device);

/// A pass for every node, without line buffers or vectors. It is the reference for all others.
Schedule unfused_schedule(const GraphShape& shape, const hal::Description& device,
                          SampleType intermediates = SampleType::f32);

}  // namespace polyglaze::image
