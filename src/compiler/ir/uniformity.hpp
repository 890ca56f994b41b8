#pragma once

#include <set>

#include "compiler/ir/def_use.hpp"

namespace polyglaze::ir {

/// Uniformity analysis: finds the values and the control flow that differ between the lanes of
/// vectors. The lanes are the invocations along a work group's first axis, or, if that axis has
/// only one, the iterations of each parallel loop. Values and control flow affect each other, so
/// the analysis iterates to a fixed point.
class Uniformity {
public:
    explicit Uniformity(const Program& program);

    const DefUse& def_use() const { return def_use_; }

    /// Whether the lanes are invocations.
    bool spans_invocations() const { return program_.group_size[0] > 1; }

    /// Whether the value may differ between lanes.
    bool varies(Value value) const { return varies_[value]; }

    /// Whether the value is set while some lanes are inactive that will read it later. Those lanes
    /// must keep what they had, so the new value is blended in under the mask.
    bool is_blended(Value value) const { return is_blended_[value]; }

    /// Whether only some of the lanes that entered the jump's target may take the jump.
    bool is_divergent(const Statement& jump) const { return divergent_jumps_.contains(&jump); }

    /// Whether a divergent jump goes to the label.
    bool is_divergent(std::uint32_t label) const { return divergent_labels_.contains(label); }

    /// Whether some lanes may be inactive at a barrier.
    bool has_divergent_barrier() const { return has_divergent_barrier_; }

private:
    /// A statement list that is being visited.
    struct Scope {
        const Statement* owner = nullptr;
        const Statements* statements = nullptr;
        bool is_divergent = false;  ///< Whether it may have fewer active lanes than its parent.
    };

    void visit(const Scope& scope);
    void visit_results(const Statement& statement);
    void visit_parallel_loop(const Statement& loop);
    void visit_jump(const Statement& jump);
    bool gives_varying_results(const Statement& statement) const;
    bool escapes_divergent_scope(Value value) const;

    const Program& program_;
    DefUse def_use_;
    std::vector<bool> varies_;
    std::vector<bool> is_blended_;
    std::set<const Statement*> divergent_jumps_;
    std::set<std::uint32_t> divergent_labels_;
    std::vector<Scope> scopes_;
    bool has_divergent_barrier_ = false;
    bool is_in_lanes_ = spans_invocations();  // Whether the visited statements run as lanes.
    bool changed_ = true;
};

}  // namespace polyglaze::ir
