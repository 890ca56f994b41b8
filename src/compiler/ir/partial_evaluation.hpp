#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "compiler/ir/program.hpp"

// Partial evaluation: follows one invocation of a program on the host, while only some of its
// inputs are known. It runs a loop for as long as its conditions are known, and both sides of a
// branch whose condition is not. What it finds holds for any values of the other inputs.

namespace polyglaze::ir {

/// What is known about a scalar.
struct Fact {
    std::optional<Bits> bits;
    /// If not 0, the scalar depends on a load to which the caller gave this taint. The taint is
    /// dropped wherever that may not be so, as by a selection, or by a factor that may be zero.
    std::uint32_t taint = 0;
};

/// The program's outside world, which is every array that is neither `local` nor `constant`.
struct PartialHooks {
    /// Describes all results of a load. Without this hook, nothing is known about them.
    /// `is_certain` says whether the invocation is sure to get to the load.
    std::function<Fact(const Array& array, std::span<const Fact> address, bool is_certain)> load;
    /// If set, it is told the scalars of each store that the invocation is sure to get to.
    std::function<void(std::span<const Fact> scalars)> store;
};

struct PartialResult {
    bool is_complete = false;  ///< False if the steps ran out.
    /// A bound on the iterations of all loops together, if there is one.
    std::optional<std::uint64_t> iterations;
};

/// Stops after about `max_steps` statements. Recurses as deeply as the statements are nested.
PartialResult evaluate_partially(const Program& program, const PartialHooks& hooks,
                                 std::uint64_t max_steps);

}  // namespace polyglaze::ir
