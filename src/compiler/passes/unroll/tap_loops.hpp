#pragma once

#include <limits>
#include <set>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/unroll/reach_range.hpp"
#include "compiler/passes/unroll/unroll.hpp"

namespace polyglaze::ir {

/// An assumption under which a loop may unroll: that all the `values` equal one number from
/// `least` to `most`.
struct Guess {
    Value reach = 0;          ///< One of the values.
    bool is_of_reach = true;  ///< If not, `reach` is only the loop's bound.
    std::set<Value> values;
    std::set<Value> tap_counts;  ///< Those of the values that are twice that number plus 1 instead.
    std::uint32_t least = 0;
    std::uint32_t most = std::numeric_limits<std::uint32_t>::max();

    /// Whether a loop may have a version for each of the numbers.
    bool has_few_numbers() const { return most - least < 8; }

    /// One of the values, in terms of the number.
    ReachRange::Affine form_of(Value value) const {
        return tap_counts.contains(value) ? ReachRange::Affine{2, 1} : ReachRange::Affine{1, 0};
    }
};

/// Whether unrolling may free a loop of a local array, or its body is so short that the counting
/// shows.
bool gains_much_by_unrolling(const Program& program, const Statement& loop);

/// The analysis behind `unroll_taps`: finds a program's loops over taps, and the values that must
/// be known to unroll each.
class TapLoops {
public:
    TapLoops(const Program& program, std::span<const LikelyValues> reaches);

    /// Whether the value is set twice, or is read outside the statement list that sets it.
    bool is_variable(Value value) const { return is_variable_[value]; }

    /// The statement that sets an *invariant*: a value that depends only on uniforms and constants.
    /// Null for any other value.
    const Statement* invariant_definition(Value value) const {
        return is_invariant_[value] ? def_use_.definition(value) : nullptr;
    }

    /// Whether a block holds just a loop over taps.
    bool is_over_taps(const Statement& block) const;

    /// Returns nothing unless the block `is_over_taps`, and depends on a reach or, beside a
    /// constant reach, has one variable bound.
    std::optional<Guess> guess_for(const Statement& block) const;

private:
    void classify(const Statements& statements);
    void add_reaches(Value value, Guess& guess, std::set<Value>& seen) const;
    void add_bound(Value value, Guess& guess) const;
    bool take_bound_for_reach(Guess& guess) const;
    void find_tap_counts(const std::set<Value>& invariants, Guess& guess) const;
    void add_repeated_loads(const Statements& statements, Guess& guess) const;

    const Program& program_;
    std::span<const LikelyValues> reaches_;
    DefUse def_use_;
    std::vector<bool> is_variable_;
    std::vector<bool> is_invariant_;
};

}  // namespace polyglaze::ir
