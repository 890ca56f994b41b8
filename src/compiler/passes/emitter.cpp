#include "compiler/passes/emitter.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::ir {

Emitter::Emitter(Program& program) : program_(program) {
    for_each_statement(program.body, [this](const Statement& statement, bool) {
        label_count_ = std::max(label_count_, has_label(statement) ? statement.target + 1 : 0);
    });
}

void Emitter::append_all(Statements statements) {
    std::ranges::move(statements, std::back_inserter(program_.body));
}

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

std::uint32_t Emitter::add_array(Array array) {
    program_.arrays.push_back(std::move(array));
    return static_cast<std::uint32_t>(program_.arrays.size() - 1);
}

Value Emitter::load(std::uint32_t array, Value index) {
    const Value result = variable(program_.arrays[array].type);
    append({Statement::Kind::load, Op::copy, array, {result}, {index}});
    return result;
}

Statements Emitter::nested(const std::function<void()>& fill) {
    Statements outer = std::exchange(program_.body, {});
    fill();
    return std::exchange(program_.body, std::move(outer));
}

void Emitter::append_rewritten(Statement statement,
                               const std::function<void(Statements)>& rewrite) {
    for (Statements* list : {&statement.body, &statement.otherwise}) {
        *list = nested([&] { rewrite(std::move(*list)); });
    }
    append(std::move(statement));
}

void Emitter::rewrite_each(const std::function<void(Statement)>& rewrite) {
    for (Statement& statement : std::exchange(program_.body, {})) {
        for (Statements* list : {&statement.body, &statement.otherwise}) {
            if (!list->empty()) {
                program_.body.swap(*list);
                rewrite_each(rewrite);
                program_.body.swap(*list);
            }
        }
        rewrite(std::move(statement));
    }
}

void Emitter::branch(Value condition, Statements body, Statements otherwise) {
    if (const std::optional<Bits> truth = known(condition)) {
        append_all(std::move(*truth != 0 ? body : otherwise));
        return;
    }
    append({.kind = Statement::Kind::branch,
            .operands = {condition},
            .body = std::move(body),
            .otherwise = std::move(otherwise)});
}

void Emitter::loop_until(std::uint32_t exit, const std::function<void()>& fill) {
    Statements loop;
    loop.push_back({.kind = Statement::Kind::loop, .target = new_label(), .body = nested(fill)});
    append({.kind = Statement::Kind::block, .target = exit, .body = std::move(loop)});
}

std::uint32_t Emitter::counted_loop(Value first, Value end, std::uint32_t step,
                                    const std::function<void(Value)>& fill) {
    using Kind = Statement::Kind;
    const std::uint32_t exit = new_label();
    const std::uint32_t label = new_label();
    const Value counter = variable(Scalar::i32);
    const auto iteration = [&] {
        const Value index = compute(Op::copy, {counter});
        branch(logical_not(compute(Op::sless, {index, end})),
               {{.kind = Kind::jump, .target = exit}});
        fill(index);
        set(counter, Op::copy, {compute(Op::iadd, {index, integer(step)})});
    };
    append({.kind = Kind::block, .target = exit, .body = nested([&] {
                                                     set(counter, Op::copy, {first});
                                                     append({.kind = Kind::loop,
                                                             .target = label,
                                                             .body = nested(iteration)});
                                                 })});
    return label;
}

}  // namespace polyglaze::ir
