#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "compiler/ir/range_analysis.hpp"
#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/vectorize/vector_memory.hpp"

namespace polyglaze::ir {

/// Vectorizes a program's computations, loads and stores. They must be added in program order.
class VectorOperations {
public:
    /// `active` is the variable that holds the mask of the active lanes.
    VectorOperations(const Program& program, const Uniformity& uniformity, Emitter& emit,
                     Value active)
        : program_(program),
          uniformity_(uniformity),
          ranges_(program),
          emit_(emit),
          lanes_(emit.program().values[active].lanes),
          memory_(emit, lanes_),
          active_(active) {}

    void add_computation(const Statement& statement);

    /// Adds the first of the statements. Later accesses that continue its run are merged with it.
    void add_access(std::span<const Statement> rest, bool is_masked);

private:
    void set_results(const Values& results, const std::function<void(const Values&)>& produce);
    Statement contracted(const Statement& statement) const;
    Statement fastest_form(const Statement& statement) const;
    void add_invocation_id(const Statement& load);
    void add_scalar_access(Statement access);
    std::vector<const Statement*> run_from(std::span<const Statement> rest) const;
    bool is_sum(Value sum, Value base, Bits offset) const;
    void add_load(std::span<const Statement> rest);
    void add_store(std::span<const Statement> rest, bool is_masked);

    const Program& program_;
    const Uniformity& uniformity_;
    RangeAnalysis ranges_;
    Emitter& emit_;
    std::uint32_t lanes_;
    VectorMemory memory_;
    Value active_;
    std::set<const Statement*> merged_loads_;       // They have been emitted as part of a run.
    std::vector<const Statement*> pending_stores_;  // A run whose last store is still to come.
};

}  // namespace polyglaze::ir
