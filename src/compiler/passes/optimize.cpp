#include "compiler/passes/optimize.hpp"

#include "compiler/ir/verifier.hpp"
#include "compiler/passes/coarsen.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/expand_operations.hpp"
#include "compiler/passes/loop_invariants.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/vectorize/profitability.hpp"
#include "compiler/passes/vectorize/vectorize.hpp"

namespace polyglaze::ir {
namespace {

bool should_vectorize(const Program& program, Vectorize when, std::uint32_t width) {
    return when != Vectorize::never && can_vectorize(program, width) &&
           (when == Vectorize::always || is_worth_vectorizing(program));
}

}  // namespace

void optimize(Program& program, const Options& options, const Features& features,
              std::uint32_t vector_width) {
    const auto run = [&](std::string_view name, const auto& pass, const auto&... arguments) {
        pass(program, arguments...);
        checkpoint(program, name);
    };
    checkpoint(program, "building");

    run("trivial phi elimination", remove_trivial_phis);
    run("dead code elimination", remove_dead_code);

    if (!options.reaches.empty()) {
        run("unrolling", unroll_taps, options.reaches);
        run("dead code elimination", remove_dead_code);
    }

    // The passes below also improve the code that legalization adds.
    run("type legalization", legalize_types, features);
    run("loop-invariant code motion", hoist_loop_invariants);

    if (options.coarsen && program.group_size[1] > 1) {
        run("coarsening", coarsen);
    }

    // This comes last, because only dead code elimination can take a vectorized program.
    if (should_vectorize(program, options.vectorize, vector_width)) {
        run("vectorization", vectorize, vector_width);
        run("dead code elimination", remove_dead_code);
    }

    if (!features.missing_operations.empty()) {
        run("expansion", expand_operations, features.missing_operations);
    }
}

}  // namespace polyglaze::ir
