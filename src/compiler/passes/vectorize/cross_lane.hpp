#pragma once

#include <optional>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {

/// Vectorizes the statements through which lanes affect each other. Each function returns the
/// values that hold the statement's results in the active lanes.
class CrossLaneOperations {
public:
    /// `active` is the variable that holds the mask of the active lanes.
    CrossLaneOperations(Emitter& emit, Value active)
        : emit_(emit), active_(active), lanes_(emit.program().values[active].lanes) {}

    /// A subgroup is one vector, of at most 32 lanes.
    Values add_subgroup_statement(const Statement& statement);

    /// Runs an access for one active lane after another. This is for atomics and coherent buffers.
    Values add_lane_by_lane(const Statement& access);

private:
    Value lane_numbers();
    Value read_lane(Value value, Value lane);
    Value shuffle(Value value, Value source);
    Value combine(const Statement& statement);

    Emitter& emit_;
    Value active_;
    std::uint32_t lanes_;
    // Holds one vector, for a shuffle to gather from.
    std::optional<std::uint32_t> exchange_array_;
};

}  // namespace polyglaze::ir
