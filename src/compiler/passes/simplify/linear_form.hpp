#pragma once

#include <map>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {

/// An `i32` as a constant plus multiples of other values. Integer arithmetic wraps, so the terms
/// may be added in any order.
struct LinearForm {
    std::map<Value, std::uint32_t> terms;  ///< The factor of each value, which is never 0.
    std::uint32_t constant = 0;

    /// Adds a multiple of another form.
    void add(const LinearForm& other, std::uint32_t factor = 1);

    bool operator==(const LinearForm&) const = default;
};

/// Finds the linear forms of a program's sums, differences and constant multiples.
class LinearForms {
public:
    explicit LinearForms(const Program& program) : program_(program) {}

    /// Takes in a statement that reads and sets no variable. Call it in program order.
    void note(const Statement& statement);

    /// Makes a new value count as computed where an older one was.
    void rank_as(Value value, Value older) { ranks_[value] = ranks_.at(older); }

    /// A value of which nothing simpler is known is its own only term.
    LinearForm of(Value value) const;

    /// Appends the additions. The terms that were computed first are added first, so that the sum
    /// of those that a loop does not change can be hoisted out of it.
    Value emit_sum(Emitter& emit, const LinearForm& form) const;

private:
    std::optional<LinearForm> form_of(const Statement& computation) const;

    const Program& program_;
    std::map<Value, LinearForm> forms_;
    std::map<Value, std::size_t> ranks_;  // The order in which values were noted.
};

}  // namespace polyglaze::ir
