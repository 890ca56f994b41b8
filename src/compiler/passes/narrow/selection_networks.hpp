#pragma once

#include <limits>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Statements on 8- or 16-bit integers that feed each other, and that each pass on one of their
/// sources: minima, maxima, selections, copies, and accesses to local arrays. A filter such as a
/// median has one network for each channel.
///
/// A *position* numbers a statement from 1, in the order of `Emitter::rewrite_each`.
struct SelectionNetwork {
    struct Step {
        Statement statement;
        std::size_t position = 0;

        /// Whether it depends on nothing but the earlier steps, and sets no variable or array.
        bool can_move_up = false;

        /// The first later position at which a statement outside the network reads its result.
        std::size_t first_read = std::numeric_limits<std::size_t>::max();
    };

    Scalar type = Scalar::i8;
    std::vector<Step> steps;  ///< In program order.

    /// Equal for two networks if they take the same steps, in the same basic blocks, under the same
    /// conditions and at the same indices.
    std::vector<std::size_t> shape;

    /// The first source that comes from outside, and is no constant.
    std::optional<Value> first_input;
};

/// The networks of a scalar program that have a minimum or a maximum, in the order in which they
/// start.
std::vector<SelectionNetwork> find_selection_networks(const Program& program);

}  // namespace polyglaze::ir
