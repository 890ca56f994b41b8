#include "compiler/passes/simplify/constant_divisions.hpp"

#include <bit>
#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

class DivisionReducer {
public:
    explicit DivisionReducer(Program& program) : emit_(program) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (const std::optional<Value> result = reduced(statement)) {
                emit_.set(statement.results[0], Op::copy, {*result});
                continue;
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    std::optional<Value> reduced(const Statement& statement) {
        const Op op = statement.op;
        const bool is_signed = op == Op::sdiv || op == Op::srem;
        if (statement.kind != Statement::Kind::compute ||
            (!is_signed && op != Op::udiv && op != Op::urem) ||
            emit_.type(statement.results[0]) != Scalar::i32) {
            return std::nullopt;
        }
        const Value dividend = statement.operands[0];
        const Bits divisor = emit_.known(statement.operands[1]).value_or(0);
        if (divisor == 1) {
            return op == Op::sdiv || op == Op::udiv ? dividend : emit_.integer(0);
        }
        if (signed_of(Scalar::i32, divisor) < 2) {
            return std::nullopt;
        }
        if (op == Op::urem && std::has_single_bit(divisor)) {
            return apply(Op::bit_and, dividend, divisor - 1);
        }
        const Value quotient =
            is_signed ? signed_quotient(dividend, divisor) : unsigned_quotient(dividend, divisor);
        if (op == Op::sdiv || op == Op::udiv) {
            return quotient;
        }
        return emit_.compute(Op::isub, {dividend, apply(Op::imul, quotient, divisor)});
    }

    Value unsigned_quotient(Value dividend, Bits divisor) {
        const Bits shift = std::bit_width(divisor) - 1;
        if (std::has_single_bit(divisor)) {
            return apply(Op::shift_right_logical, dividend, shift);
        }
        const Bits scale = Bits{1} << (32 + shift);
        const Bits factor = scale / divisor + 1;
        if (factor * divisor - scale <= Bits{1} << shift) {
            return apply(Op::shift_right_logical, apply(Op::umul_high, dividend, factor), shift);
        }
        // The factor needs 33 bits. Its highest is applied by an addition that cannot overflow.
        const Value high = apply(Op::umul_high, dividend, 2 * scale / divisor + 1);
        const Value rest = emit_.compute(Op::isub, {dividend, high});
        const Value mean = emit_.compute(Op::iadd, {apply(Op::shift_right_logical, rest, 1), high});
        return apply(Op::shift_right_logical, mean, shift);
    }

    /// The product rounds down, so a negative dividend adds 1 to it.
    Value signed_quotient(Value dividend, Bits divisor) {
        const Bits shift = std::bit_width(divisor - 1) - 1;
        const Bits factor = (Bits{1} << (32 + shift)) / divisor + 1;
        const Value high =
            emit_.compute(Op::iadd, {apply(Op::smul_high, dividend, factor), dividend});
        return emit_.compute(Op::iadd, {apply(Op::shift_right_arithmetic, high, shift),
                                        apply(Op::shift_right_logical, dividend, 31)});
    }

    /// The constant's low 32 bits are the second operand.
    Value apply(Op op, Value value, Bits constant) {
        return emit_.compute(op, {value, emit_.constant(Scalar::i32, constant)});
    }

    Emitter emit_;
};

}  // namespace

void reduce_constant_divisions(Program& program) {
    DivisionReducer reducer(program);
    reducer.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
