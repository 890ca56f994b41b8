#pragma once

#include <map>
#include <optional>

#include "compiler/ir/builder.hpp"

namespace polyglaze::ir {

/// Integer arithmetic on a reach of which only a range is known. It lets one unrolled version of a
/// loop serve the whole range: each exit test that the loop passes raises the least that the reach
/// can be, and so decides the clamps of the taps that follow.
class ReachRange {
public:
    /// `factor * reach + constant`.
    struct Affine {
        std::int64_t factor = 0;
        std::int64_t constant = 0;
    };

    /// A boolean that is `if_reached` if the reach is at least `threshold`, and else the opposite.
    struct Test {
        std::int64_t threshold = 0;
        bool if_reached = true;
    };

    ReachRange(Builder& builder, Value reach, std::int64_t most);

    /// Appends an operation, or returns a simpler value that equals it while the reach is at least
    /// `least`.
    Value convert(Op op, Scalar type, const Values& operands, std::int64_t least);

    Value value_of(const Affine& form);
    std::optional<Test> test_of(Value condition) const;

    /// Whether the reach has gone into an integer other than a bound, as it does for taps from
    /// `-reach` on.
    bool has_varying_offsets() const { return has_varying_offsets_; }

private:
    std::optional<Affine> form_of(Value value) const;
    std::optional<Affine> combined(Op op, const Affine& a, const Affine& b,
                                   std::int64_t least) const;
    Value compare(const Values& operands, const Affine& difference, std::int64_t least);

    Builder& builder_;
    Value reach_;
    std::int64_t most_;
    std::map<Value, Affine> forms_;
    std::map<Value, Test> tests_;
    bool has_varying_offsets_ = false;
};

}  // namespace polyglaze::ir
