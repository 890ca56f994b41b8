#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "compiler/ir/range_analysis.hpp"
#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/vectorize/vector_memory.hpp"

namespace polyglaze::ir {

/// Widens a program's computations and accesses. They must be given in their order.
class WideOperations {
public:
    /// `active` is the variable that holds the active lanes.
    WideOperations(const Program& program, const Uniformity& uniformity, const WideBuilder& builder,
                   Value active)
        : program_(program),
          uniformity_(uniformity),
          magnitudes_(program),
          builder_(builder),
          memory_(builder),
          active_(active) {}

    void add_computation(const Statement& statement);

    /// For the first of the statements. Some of the others may be moved together with it.
    void add_access(std::span<const Statement> rest, bool may_have_idle_lanes);

private:
    void set_results(const Values& results, const std::function<void(const Values&)>& produce);
    Statement contracted(const Statement& statement) const;
    Statement fastest_form(const Statement& statement) const;
    void add_invocation_id(const Statement& load);
    void add_uniform_access(Statement access);
    std::vector<const Statement*> run_from(std::span<const Statement> rest) const;
    bool is_sum(Value sum, Value base, Bits offset) const;
    void add_load(std::span<const Statement> rest);
    void add_store(std::span<const Statement> rest, bool may_have_idle_lanes);

    const Program& program_;
    const Uniformity& uniformity_;
    RangeAnalysis magnitudes_;
    const WideBuilder& builder_;
    WideMemory memory_;
    Value active_;
    std::set<const Statement*> loaded_;
    std::vector<const Statement*> unfinished_stores_;
};

}  // namespace polyglaze::ir
