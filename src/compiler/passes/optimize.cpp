#include "compiler/passes/optimize.hpp"

#include <algorithm>

#include "compiler/ir/verifier.hpp"
#include "compiler/passes/coarsen.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/expand_operations.hpp"
#include "compiler/passes/guard_divisions.hpp"
#include "compiler/passes/loop_invariants.hpp"
#include "compiler/passes/memory/early_loads.hpp"
#include "compiler/passes/memory/merge_accesses.hpp"
#include "compiler/passes/memory/reuse_rows.hpp"
#include "compiler/passes/narrow/byte_moves.hpp"
#include "compiler/passes/narrow/byte_tables.hpp"
#include "compiler/passes/narrow/integer_sums.hpp"
#include "compiler/passes/narrow/narrow_lanes.hpp"
#include "compiler/passes/narrow/packed_lanes.hpp"
#include "compiler/passes/narrow/shared_tables.hpp"
#include "compiler/passes/narrow/word_accesses.hpp"
#include "compiler/passes/simplify/constant_divisions.hpp"
#include "compiler/passes/simplify/contract.hpp"
#include "compiler/passes/simplify/depth_first.hpp"
#include "compiler/passes/simplify/distribute_weights.hpp"
#include "compiler/passes/simplify/fold.hpp"
#include "compiler/passes/simplify/if_conversion.hpp"
#include "compiler/passes/simplify/partial_unroll.hpp"
#include "compiler/passes/simplify/reassociate.hpp"
#include "compiler/passes/simplify/register_arrays.hpp"
#include "compiler/passes/simplify/straight_divisions.hpp"
#include "compiler/passes/simplify/uniform_factors.hpp"
#include "compiler/passes/synchronization/active_lanes.hpp"
#include "compiler/passes/synchronization/expand_atomics.hpp"
#include "compiler/passes/synchronization/flatten_group.hpp"
#include "compiler/passes/trivial_phis.hpp"
#include "compiler/passes/value_numbering/value_numbering.hpp"
#include "compiler/passes/vectorize/early_uses.hpp"
#include "compiler/passes/vectorize/lane_counts.hpp"
#include "compiler/passes/vectorize/memoize.hpp"
#include "compiler/passes/vectorize/partition.hpp"
#include "compiler/passes/vectorize/profitability.hpp"
#include "compiler/passes/vectorize/sink.hpp"
#include "compiler/passes/vectorize/vectorize.hpp"

namespace polyglaze::ir {
namespace {

void run_pass(Program& program, std::string_view name, const auto& pass, const auto&... arguments) {
    pass(program, arguments...);
    checkpoint(program, name);
}

bool has_parallel_loop(const Program& program) {
    bool is_found = false;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        is_found |= statement.kind == Statement::Kind::parallel_loop;
    });
    return is_found;
}

/// Decides how each result is rounded. The program is then precise, so that neither a later
/// pass nor the driver changes that.
void fix_rounding(Program& program, const Features& features) {
    if (features.has_fused_multiply_add) {
        run_pass(program, "distribution", distribute_weights);
    }
    run_pass(program, "contraction", contract, features.has_fused_multiply_add);
    run_pass(program, "simplification", simplify);
    program.precise |= features.has_precise;
}

void optimize_for_gpu(Program& program, const Options& options, const Features& features) {
    if (options.is_reproducible) {
        fix_rounding(program, features);
    }
    if (!options.reaches.empty()) {
        run_pass(program, "unrolling", unroll_taps, options.reaches);
        run_pass(program, "dead code elimination", remove_dead_code);
    }

    // Not all drivers number the subgroups of a work group with several rows correctly.
    if (features.subgroups.has_numbering && uses_subgroups(program.body)) {
        run_pass(program, "flattening", flatten_group, 1U);
    }

    // The passes below also improve the code that legalization adds.
    run_pass(program, "type legalization", legalize_types, features);
    run_pass(program, "loop-invariant code motion", hoist_loop_invariants, Hoisting::innermost);

    if (options.reuses_rows) {
        run_pass(program, "simplification", simplify);
        run_pass(program, "row reuse", reuse_rows);
    }
    if (options.coarsen && program.group_size[1] > 1) {
        run_pass(program, "coarsening", coarsen);
    }
    if (!options.reaches.empty() || std::ranges::any_of(program.arrays, &Array::is_of_run)) {
        run_pass(program, "simplification", simplify);
        run_pass(program, "reassociation", reassociate_indices);
        run_pass(program, "simplification", simplify);
        run_pass(program, "scalar replacement", keep_arrays_in_registers,
                 !features.avoids_local_memory);
    }
    if (options.merges_accesses) {
        run_pass(program, "simplification", simplify);
        run_pass(program, "access merging", merge_accesses, features.max_buffers);
        run_pass(program, "simplification", simplify);
    }
    if (options.early_loads > 0) {
        run_pass(program, "simplification", simplify);
        run_pass(program, "software pipelining", load_early, options.early_loads);
        run_pass(program, "simplification", simplify);
    }
}

bool should_vectorize(const Program& program, Vectorize when, std::uint32_t width) {
    return when != Vectorize::never && can_vectorize(program, width) &&
           (when != Vectorize::if_profitable || is_worth_vectorizing(program));
}

/// Does for an assembler what the compiler of a GPU's driver would do.
void optimize_for_assembler(Program& program) {
    run_pass(program, "simplification", simplify);
    run_pass(program, "strength reduction", reduce_constant_divisions);
    run_pass(program, "unrolling of constant loops", unroll_constant_loops);
    run_pass(program, "simplification", simplify);
    run_pass(program, "contraction", contract, !program.precise);
    run_pass(program, "partial unrolling", unroll_partially);
    run_pass(program, "reassociation", reassociate_indices);
    run_pass(program, "simplification", simplify);
    run_pass(program, "loop-invariant code motion", hoist_loop_invariants, Hoisting::divisions);
    run_pass(program, "simplification", simplify);
}

/// Makes a GPU compute on stored samples, or look their results up, instead of on floats. It
/// comes after contraction, so that what it leaves in floats rounds as it would have.
void optimize_samples_for_gpu(Program& program, const Features& features) {
    run_pass(program, "exposure of samples", expose_samples);
    run_pass(program, "simplification", simplify);
    run_pass(program, "narrowing", narrow_lanes);
    run_pass(program, "packing of arrays", pack_narrow_arrays);
    run_pass(program, "simplification", simplify);
    run_pass(program, "tabulation", tabulate_in_shared_memory, features.shared_memory);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "packing of lanes", pack_lanes, features);
    run_pass(program, "combining of byte moves", combine_byte_moves, features);
    run_pass(program, "simplification", simplify);
    run_pass(program, "instruction scheduling", order_networks_depth_first);
    run_pass(program, "type legalization", legalize_types, features);
}

/// Makes a CPU's work group run as vectors.
void optimize_invocations(Program& program, std::uint32_t width) {
    run_pass(program, "if-conversion", convert_branches_to_selects);
    run_pass(program, "simplification", simplify);
    run_pass(program, "vectorization", vectorize, width);
    run_pass(program, "folding", fold);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "code sinking", sink_into_branches);
}

/// Makes parallel loops compute on stored samples, or look their results up, instead of on
/// floats.
void optimize_samples(Program& program, const VectorRegisters& registers) {
    run_pass(program, "value numbering", merge_equal_values);
    run_pass(program, "simplification", simplify);
    run_pass(program, "narrowing", narrow_lanes);
    run_pass(program, "simplification", simplify);
    run_pass(program, "tabulation", tabulate_byte_functions, registers);
    run_pass(program, "value numbering", merge_equal_values);
    run_pass(program, "dead code elimination", remove_dead_code);
}

/// Makes a CPU's parallel loops run as vectors.
void optimize_parallel_loops(Program& program, const Options& options,
                             const VectorRegisters& registers) {
    run_pass(program, "if-conversion", convert_branches_to_selects);
    optimize_samples(program, registers);
    // This comes as late as it can, since each later pass has to go through all its versions.
    if (!options.reaches.empty()) {
        run_pass(program, "unrolling", unroll_taps, options.reaches);
        run_pass(program, "simplification", simplify);
    }
    run_pass(program, "loop-invariant code motion", hoist_loop_invariants, Hoisting::whole_nests);
    run_pass(program, "integer sums", sum_samples_as_integers);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "word accesses", access_samples_as_words);
    run_pass(program, "simplification", simplify);
    run_pass(program, "choice of lanes", choose_lane_counts, registers);
    run_pass(program, "loop partitioning", partition_loops, registers.words);
    run_pass(program, "simplification", simplify);

    // Only the passes below can take a vectorized program.
    const std::set<std::uint32_t> vector_loops = vectorize_loops(program);
    checkpoint(program, "vectorization");
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "loop-invariant code motion", hoist_loop_invariants, Hoisting::whole_nests);
    run_pass(program, "folding", fold);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "memoization", memoize, vector_loops);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "code sinking", sink_into_branches);
    if (!options.reaches.empty()) {
        run_pass(program, "instruction scheduling", use_loads_early);
    }
}

void optimize_for_cpu(Program& program, const Options& options, const Features& features,
                      std::uint32_t vector_width) {
    run_pass(program, "type legalization", legalize_types, features);
    run_pass(program, "contraction", contract,
             features.has_fused_multiply_add && (options.is_reproducible || !program.precise));
    run_pass(program, "simplification", simplify);
    if (has_parallel_loop(program)) {
        const std::uint32_t words = options.vectorize == Vectorize::never ? 1 : vector_width;
        optimize_parallel_loops(program, options, {words, features.vector_registers});
    } else if (uses_subgroups(program.body)) {
        const std::uint32_t lanes = features.subgroups.size;
        if (program.group_size[0] % lanes != 0) {
            run_pass(program, "flattening", flatten_group, lanes);
        }
        optimize_invocations(program, lanes);
    } else if (should_vectorize(program, options.vectorize, vector_width)) {
        optimize_invocations(program, vector_width);
    }
}

}  // namespace

void optimize(Program& program, const Options& options, const Features& features,
              std::uint32_t vector_width) {
    checkpoint(program, "building");
    run_pass(program, "trivial phi elimination", remove_trivial_phis);
    run_pass(program, "dead code elimination", remove_dead_code);
    run_pass(program, "atomic expansion", expand_atomics, features);
    const bool is_for_cpu = vector_width > 1 || has_parallel_loop(program);
    if (is_for_cpu) {
        optimize_for_cpu(program, options, features, vector_width);
    } else {
        optimize_for_gpu(program, options, features);
    }
    if (features.is_assembly) {
        optimize_for_assembler(program);
    }
    if (options.optimizes_samples && !is_for_cpu) {
        optimize_samples_for_gpu(program, features);
    } else if (features.has_byte_permutation) {
        run_pass(program, "combining of byte moves", combine_byte_moves, features);
        run_pass(program, "simplification", simplify);
    }
    if (options.is_reproducible && features.has_uniform_registers) {
        run_pass(program, "uniform factors", broadcast_uniform_factors, features.subgroups.size);
        run_pass(program, "dead code elimination", remove_dead_code);
    }
    if (features.subgroups.needs_masks && uses_subgroups(program.body)) {
        run_pass(program, "active lane tracking", track_active_lanes);
        run_pass(program, "dead code elimination", remove_dead_code);
    }
    if (!features.missing_operations.empty()) {
        run_pass(program, "expansion", expand_operations, features.missing_operations,
                 features.has_fast_doubles);
    }
    if (!features.has_exact_division) {
        run_pass(program, "division guards", guard_divisions);
    } else if (options.is_reproducible && features.is_assembly) {
        run_pass(program, "straightening", straighten_divisions);
        run_pass(program, "simplification", simplify);
    }
}

}  // namespace polyglaze::ir
