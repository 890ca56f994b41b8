#pragma once

#include <set>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/unroll.hpp"

namespace polyglaze::ir {

/// What is worth assuming about a loop: that all these `values` are one number in that range.
struct Guess {
    std::set<Value> values;
    std::uint32_t least = 0;
    std::uint32_t most = std::numeric_limits<std::uint32_t>::max();
};

/// Finds a program's loops over taps, and what their unrolling depends on.
class TapLoops {
public:
    TapLoops(const Program& program, std::span<const LikelyValues> reaches);

    /// Whether it is set twice, or read outside the list of statements that sets it.
    bool is_variable(Value value) const { return is_variable_[value]; }

    /// The statement that computes a value from uniforms alone. Null for any other value.
    const Statement* recipe(Value value) const {
        return is_invariant_[value] ? def_use_.definition(value) : nullptr;
    }

    /// For a block around a loop. Nothing unless that loop is over taps.
    std::optional<Guess> guess_for(const Statement& block) const;

private:
    void classify(const Statements& statements);
    bool is_over_taps(const Statement& loop) const;
    void add_reaches(Value value, Guess& guess, std::set<Value>& seen) const;
    void add_bound(Value value, Guess& guess) const;
    void add_repeated_loads(const Statements& statements, Guess& guess) const;

    const Program& program_;
    std::span<const LikelyValues> reaches_;
    DefUse def_use_;
    std::vector<bool> is_variable_;
    std::vector<bool> is_invariant_;
};

}  // namespace polyglaze::ir
