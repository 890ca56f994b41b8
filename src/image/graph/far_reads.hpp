#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "image/graph/filter.hpp"
#include "image/graph/graph.hpp"

// A *far read* is one beyond its input's reach. A kernel clamps it to the reach, which keeps the
// result the same under any tiling, but is not what the filter's author meant. This file finds
// those that can be shown without any pixels. `check/reach_check.hpp` finds the others.

namespace polyglaze::image {

/// A position in an image, or the offset between two.
struct Coordinates {
    std::int64_t x = 0;
    std::int64_t y = 0;

    bool operator==(const Coordinates& other) const = default;
};

struct FarRead {
    std::size_t input = 0;             ///< Among the stage's.
    Coordinates offset;                ///< From the anchor.
    Reach reach;                       ///< As it is declared.
    std::optional<Coordinates> pixel;  ///< That of the result, unless it makes no difference.
};

/// Raises `invalid_filter`, with a message that describes the read.
[[noreturn]] void fail_far_read(const StageName& name, const compiler::Stage& stage,
                                const FarRead& read);

// These two raise that error only for a read that is sure to happen whatever the inputs' pixels
// are, and whose value is sure to get into the result.

/// For a filter that has been compiled. It finds reads that are far whatever the arguments are.
void refuse_far_reads(const CompiledFilter& filter, std::string_view name);

/// For the node of a user's stage. It follows a few pixels, with the node's uniforms and sizes.
void refuse_far_reads(const Node& node);

}  // namespace polyglaze::image
