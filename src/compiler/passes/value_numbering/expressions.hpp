#pragma once

#include <map>

#include "compiler/ir/program.hpp"

// The symbolic expressions that value numbering compares, and their numbers.

namespace polyglaze::ir::value_numbering {

using Id = std::uint32_t;
using Ids = std::vector<Id>;

struct Expression {
    enum class Form : std::uint8_t {
        constant,     ///< `detail` has the bits.
        computation,  ///< `detail` is the operation.
        load,         ///< Of contents at an index. `detail` has the run's length and the place.
        store,        ///< The contents after a store: of the earlier ones, the index and the run.
        merge,        ///< A phi. `detail` numbers the place where paths meet.
        unset,        ///< The contents before any store.
        unique,       ///< Equal to nothing else. `detail` numbers it.
    };

    Form form;
    Scalar type;
    std::uint64_t detail = 0;
    Ids operands = {};

    bool computes(Op op) const {
        return form == Form::computation && detail == static_cast<std::uint64_t>(op);
    }

    auto operator<=>(const Expression& other) const = default;
};

using Form = Expression::Form;

/// Gives equal expressions one number.
class Expressions {
public:
    const Expression& operator[](Id id) const { return *by_id_[id]; }

    Id number(Expression expression);
    Id constant(Scalar type, Bits bits) { return number({Form::constant, type, bits}); }
    Id unique(Scalar type) { return number({Form::unique, type, by_id_.size()}); }

    /// Numbers an operation's result, which may turn out to be a constant or one of the operands.
    Id compute(Op op, Scalar type, const Ids& operands);

    /// The bits of a constant.
    std::optional<Bits> known(Id id) const;

private:
    std::optional<Bits> fold(Op op, Scalar type, const Ids& operands) const;
    std::optional<Id> unchanged_operand(Op op, const Ids& operands) const;
    std::optional<Id> chosen(Id condition, Id if_true, Id if_false) const;
    bool inherits_nan(Id result, Id source, int depth) const;

    std::map<Expression, Id> ids_;
    std::vector<const Expression*> by_id_;
};

}  // namespace polyglaze::ir::value_numbering
