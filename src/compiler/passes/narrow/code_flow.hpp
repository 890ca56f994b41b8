#pragma once

#include <span>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/narrow/code_functions.hpp"

namespace polyglaze::ir {

/// Finds the values and the arrays that always hold a known function of a code.
///
/// A *carrier* is a float that only passes on one of its sources: a minimum, a maximum, a
/// selection, a copy, a variable, or what is loaded from a shared or local array. If all its
/// sources are the same function of their codes, then it is that function of one of those codes,
/// and the program could pass on the code instead.
class CodeFlow {
public:
    struct Fact {
        enum class State : std::uint8_t {
            unvisited,  ///< Occurs only during the analysis.
            code,       ///< It is a code itself.
            derived,    ///< It is computed from `code` and from constants alone.
            carrier,  ///< `code` is the carrier itself, and stands for the code that it passes on.
            other,
        };

        State state = State::unvisited;
        CodeFunctions::Id function = 0;
        Value code = 0;

        bool is_function() const { return state != State::unvisited && state != State::other; }
    };

    /// The program must not change while the analysis is in use.
    CodeFlow(const Program& program, CodeFunctions& functions);

    const Fact& of_value(Value value) const { return values_[value]; }
    const Fact& of_array(std::uint32_t array) const { return arrays_[array]; }
    bool is_carrier(Value value) const { return values_[value].state == Fact::State::carrier; }

    /// Whether the statement sets a carrier or stores to an array of carriers.
    bool carries(const Statement& statement) const;

    /// Whether the statement compares floats in a way that their codes would also decide.
    bool compares_codes(const Statement& statement) const;

    /// Repeats the analysis. From now on these values and arrays do not count as carriers.
    void exclude(const Values& values, const std::vector<std::uint32_t>& arrays);

    const DefUse& def_use() const { return def_use_; }

private:
    void analyze();
    void visit(const Statement& statement);
    Fact fact_of(const Statement& statement, Value result);
    std::optional<Fact> derived(const Statement& statement);
    Fact carried(const Statement& computation);
    Fact joined(Fact carrier, Value source);
    void accumulate(Fact& carrier, Value source);

    const Program& program_;
    CodeFunctions& functions_;
    DefUse def_use_;
    std::vector<Fact> values_;
    std::vector<Fact> arrays_;
    std::vector<bool> is_excluded_value_;
    std::vector<bool> is_excluded_array_;
    bool changed_ = false;
};

/// The operands of a statement that it could pass on: not an index, and not a condition.
std::span<const Value> sources_of(const Statement& statement);

}  // namespace polyglaze::ir
