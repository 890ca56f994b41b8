#include "compiler/passes/guard_divisions.hpp"

#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

void emit_guarded_division(Emitter& emit, const Statement& division) {
    const auto real = [&](float number) { return emit.constant(Scalar::f32, bits_of(number)); };
    const Value dividend = division.operands[0];
    const Value divisor = division.operands[1];
    const Value quotient = emit.compute(Op::div, {dividend, divisor});
    const Value whole = emit.compute(Op::floor, {emit.compute(Op::add, {quotient, real(0.5F)})});
    const Value product = emit.compute(Op::mul, {whole, divisor});
    const Value is_whole = emit.compute(Op::equal, {product, dividend});
    // A quotient of zero is exact already, and must keep its sign.
    const Value is_nonzero = emit.logical_not(emit.compute(Op::equal, {whole, real(0)}));
    emit.set(division.results[0], Op::select,
             {emit.logical_and(is_whole, is_nonzero), whole, quotient});
}

Statements with_guarded_divisions(Emitter& emit, Statements statements) {
    return emit.nested([&] {
        for (Statement& statement : statements) {
            if (statement.kind == Statement::Kind::compute && statement.op == Op::div &&
                emit.type(statement.results[0]) == Scalar::f32) {
                emit_guarded_division(emit, statement);
                continue;
            }
            statement.body = with_guarded_divisions(emit, std::move(statement.body));
            statement.otherwise = with_guarded_divisions(emit, std::move(statement.otherwise));
            emit.append(std::move(statement));
        }
    });
}

}  // namespace

void guard_divisions(Program& program) {
    Emitter emit(program);
    program.body = with_guarded_divisions(emit, std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
