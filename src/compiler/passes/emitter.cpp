#include "compiler/passes/emitter.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::ir {

Value Emitter::add_value(const ValueInfo& info) {
    program_.values.push_back(info);
    return static_cast<Value>(program_.values.size() - 1);
}

void Emitter::set(Value result, Op op, Values operands) {
    append({Statement::Kind::compute, op, 0, {result}, std::move(operands)});
}

Value Emitter::compute(Op op, const Values& operands) {
    return convert(op, result_type_of(program_, op, operands).value(), operands);
}

Value Emitter::convert(Op op, Scalar result_type, const Values& operands) {
    const std::uint32_t lanes = lanes_of(program_, {.operands = operands});
    const Value result = variable(result_type, info(op).has(OpInfo::reduces) ? 1 : lanes);
    set(result, op, operands);
    return result;
}

Value Emitter::logical_and(Value a, Value b) {
    if (known(a) || known(b)) {
        return known(a) == 1 || known(b) == 0 ? b : a;
    }
    return compute(Op::bit_and, {a, b});
}

Statements Emitter::nested(const std::function<void()>& fill) {
    Statements outer = std::exchange(program_.body, {});
    fill();
    return std::exchange(program_.body, std::move(outer));
}

void Emitter::branch(Value condition, Statements body, Statements otherwise) {
    if (const std::optional<Bits> truth = known(condition)) {
        std::ranges::move(*truth != 0 ? body : otherwise, std::back_inserter(program_.body));
        return;
    }
    append({.kind = Statement::Kind::branch,
            .operands = {condition},
            .body = std::move(body),
            .otherwise = std::move(otherwise)});
}

}  // namespace polyglaze::ir
