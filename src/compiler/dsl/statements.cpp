#include "compiler/dsl/statements.hpp"

namespace polyglaze::ir {

void repeat(Builder& builder, const std::function<void(const BreakIf&)>& body) {
    using enum Statement::Kind;
    const std::uint32_t exit = builder.new_label();
    const BreakIf break_if = [&](Number condition) {
        only_if(condition, [&] { builder.append({.kind = jump, .target = exit}); });
    };
    Statements outer = builder.nested([&] {
        const std::uint32_t label = builder.new_label();
        Statements iteration = builder.nested([&] { body(break_if); });
        builder.append({.kind = loop, .target = label, .body = std::move(iteration)});
    });
    builder.append({.kind = block, .target = exit, .body = std::move(outer)});
}

Variable::Variable(Number initial)
    : builder_(&initial.builder()), variable_(builder_->variable(initial.type())) {
    set(initial);
}

Number Variable::get() const {
    return {*builder_, builder_->snapshot(variable_)};
}

void Variable::set(Number number) {
    builder_->assign(variable_, number.value());
}

Numbers Variables::get() const {
    Numbers numbers;
    for (const Variable& scalar : scalars_) {
        numbers.push_back(scalar.get());
    }
    return numbers;
}

void Variables::set(const Numbers& numbers) {
    for (std::size_t i = 0; i < scalars_.size(); ++i) {
        scalars_[i].set(numbers[i]);
    }
}

Numbers ArrayRef::load(Number index, std::size_t count) const {
    return numbers_of(*builder_, builder_->load(array_, index.value(), count));
}

void ArrayRef::store(Number index, const Numbers& scalars) const {
    builder_->store(array_, index.value(), values_of(scalars));
}

Numbers ArrayRef::fetch(const Vec2& texel) const {
    return numbers_of(*builder_, builder_->fetch(array_, texel.x.value(), texel.y.value()));
}

Number ArrayRef::atomic(Op op, Number index, const Numbers& operands) const {
    return {*builder_, builder_->atomic(op, array_, index.value(), values_of(operands))};
}

void only_if(Number condition, const std::function<void()>& body) {
    condition.builder().only_if(condition.value(), body);
}

void if_else(Number condition, const std::function<void()>& body,
             const std::function<void()>& otherwise) {
    Builder& builder = condition.builder();
    builder.append({.kind = Statement::Kind::branch,
                    .operands = {condition.value()},
                    .body = builder.nested(body),
                    .otherwise = builder.nested(otherwise)});
}

void for_range(Number first, Number end, std::int64_t step,
               const std::function<void(Number)>& body) {
    Variable counter(first);
    repeat(first.builder(), [&](const BreakIf& break_if) {
        const Number index = counter.get();
        break_if(index >= end);
        body(index);
        counter.set(index + step);
    });
}

void parallel_for(Number first, Number end, const std::function<void(Number)>& body) {
    Builder& builder = first.builder();
    const Value index = builder.variable(Scalar::i32);
    Statements iteration = builder.nested([&] { body({builder, index}); });
    builder.append({.kind = Statement::Kind::parallel_loop,
                    .results = {index},
                    .operands = {first.value(), end.value()},
                    .body = std::move(iteration)});
}

void repeat_while(Builder& builder, const std::function<Number()>& condition,
                  const std::function<void()>& body) {
    repeat(builder, [&](const BreakIf& break_if) {
        break_if(!condition());
        body();
    });
}

void repeat_until(Builder& builder, const std::function<Number()>& body) {
    repeat(builder, [&](const BreakIf& break_if) { break_if(body()); });
}

}  // namespace polyglaze::ir
