#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/vectorize/range_analysis.hpp"
#include "compiler/passes/vectorize/vector_memory.hpp"

namespace polyglaze::ir {

/// The program that is being vectorized, and what is known of it.
struct ScalarProgram {
    /// `result` starts as a copy of the program.
    ScalarProgram(const Program& original, const Program& result);

    const Program& program;
    Uniformity uniformity;
    RangeAnalysis ranges;
    LinearForms forms;
};

/// Vectorizes computations, loads and stores. They must be added in program order.
class VectorOperations {
public:
    /// `active` is the variable that holds the mask of the active lanes.
    VectorOperations(const ScalarProgram& scalar, Emitter& emit, VectorMemory& memory, Value active)
        : program_(scalar.program),
          uniformity_(scalar.uniformity),
          ranges_(scalar.ranges),
          forms_(scalar.forms),
          emit_(emit),
          memory_(memory),
          active_(active),
          lanes_(emit.program().values[active].lanes) {}

    void add_computation(const Statement& statement);

    /// Adds the first of the statements. Later accesses that continue its run are merged with it.
    void add_access(std::span<const Statement> rest, const VectorMemory::Mask& mask);

private:
    void set_results(const Values& results, const std::function<void(const Values&)>& produce);
    bool is_only_definition(Value result) const;
    Op fastest_operation(const Statement& statement) const;
    void add_invocation_id(const Statement& load);
    void add_scalar_access(Statement access);
    std::vector<const Statement*> run_from(std::span<const Statement> rest) const;
    bool is_sum(Value sum, Value base, Bits offset) const;
    void add_load(std::span<const Statement> rest);
    void add_store(std::span<const Statement> rest, const VectorMemory::Mask& mask);

    const Program& program_;
    const Uniformity& uniformity_;
    const RangeAnalysis& ranges_;
    const LinearForms& forms_;
    Emitter& emit_;
    VectorMemory& memory_;
    Value active_;
    std::uint32_t lanes_;
    std::set<const Statement*> merged_loads_;       // They have been emitted as part of a run.
    std::vector<const Statement*> pending_stores_;  // A run whose last store is still to come.
};

}  // namespace polyglaze::ir
