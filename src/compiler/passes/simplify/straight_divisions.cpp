#include "compiler/passes/simplify/straight_divisions.hpp"

#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

class Straightener {
public:
    explicit Straightener(Program& program) : emit_(program) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            const Values& operands = statement.operands;
            const bool is_single = statement.kind == Statement::Kind::compute &&
                                   emit_.type(statement.results[0]) == Scalar::f32;
            if (is_single && statement.op == Op::div) {
                emit_.set(statement.results[0], Op::copy, {quotient(operands[0], operands[1])});
            } else if (is_single && statement.op == Op::sqrt) {
                emit_.set(statement.results[0], Op::copy, {square_root(operands[0])});
            } else {
                emit_.append_rewritten(std::move(statement),
                                       [&](Statements list) { add(std::move(list)); });
            }
        }
    }

private:
    Value real(float number) { return emit_.constant(Scalar::f32, bits_of(number)); }
    Value product(Value a, Value b) { return emit_.compute(Op::mul, {a, b}); }

    /// `estimate + (target - factor * estimate) * slope`.
    Value newton_step(Value estimate, Value factor, Value target, Value slope) {
        const Value residual =
            emit_.compute(Op::fma, {emit_.compute(Op::negate, {factor}), estimate, target});
        return emit_.compute(Op::fma, {residual, slope, estimate});
    }

    Value quotient(Value dividend, Value divisor) {
        // The reciprocal of a larger divisor would be flushed to zero.
        const Value is_huge =
            emit_.compute(Op::less, {real(0x1p126F), emit_.compute(Op::abs, {divisor})});
        const Value scale = emit_.compute(Op::select, {is_huge, real(0.25F), real(1)});
        const Value a = product(dividend, scale);
        const Value b = product(divisor, scale);
        const Value rough = emit_.compute(Op::reciprocal, {b});
        const Value reciprocal = newton_step(rough, b, real(1), rough);
        const Value refined = newton_step(product(a, reciprocal), b, a, reciprocal);
        // The steps would turn an infinity into NaN, and lose the sign of a zero.
        const Value is_regular =
            emit_.compute(Op::less, {real(0), emit_.compute(Op::abs, {refined})});
        return emit_.compute(Op::select, {is_regular, refined, product(a, rough)});
    }

    Value square_root(Value x) {
        const Value inverse = emit_.compute(Op::inverse_sqrt, {x});
        const Value estimate = product(x, inverse);
        const Value refined = newton_step(estimate, estimate, x, product(inverse, real(0.5F)));
        // The step gives NaN for zero and infinity, which are their own roots.
        const Value is_regular = emit_.compute(Op::equal, {refined, refined});
        const Value is_negative = emit_.compute(Op::less, {x, real(0)});
        return emit_.compute(Op::select,
                             {emit_.compute(Op::bit_or, {is_regular, is_negative}), refined, x});
    }

    Emitter emit_;
};

}  // namespace

void straighten_divisions(Program& program) {
    Straightener straightener(program);
    straightener.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
