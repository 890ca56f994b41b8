#pragma once

#include <set>

#include "compiler/ir/def_use.hpp"

namespace polyglaze::ir {

/// Finds what differs between the invocations along a work group's first axis, if they run in step
/// as the lanes of vectors. Values and paths feed each other, so it repeats until nothing changes.
class Uniformity {
public:
    explicit Uniformity(const Program& program);

    const DefUse& def_use() const { return def_use_; }

    bool varies(Value value) const { return varies_[value]; }

    /// Whether it is set while lanes are idle that will read it later.
    bool is_blended(Value value) const { return is_blended_[value]; }

    /// Whether only some of the lanes that entered its target may take a jump.
    bool is_uneven(const Statement& jump) const { return uneven_jumps_.contains(&jump); }

    /// Whether such a jump goes to the label.
    bool is_uneven(std::uint32_t label) const { return uneven_labels_.contains(label); }

private:
    /// A list of statements that is being visited.
    struct Scope {
        const Statement* owner = nullptr;
        const Statements* statements = nullptr;
        bool has_idle_lanes = false;  ///< Beyond those of the scopes around it.
    };

    void visit(const Scope& scope);
    void note_results(const Statement& statement);
    void note_jump(const Statement& jump);
    bool gives_each_lane_its_own(const Statement& statement) const;
    bool outlives_a_parting(Value value) const;

    const Program& program_;
    DefUse def_use_;
    std::vector<bool> varies_;
    std::vector<bool> is_blended_;
    std::set<const Statement*> uneven_jumps_;
    std::set<std::uint32_t> uneven_labels_;
    std::vector<Scope> scopes_;
    bool changed_ = true;
};

}  // namespace polyglaze::ir
