#include "compiler/ir/builder.hpp"

#include <algorithm>

#include "compiler/ir/evaluate.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::ir {

using Kind = Statement::Kind;

Value Builder::variable(Scalar type) {
    compiler::require_within(program_.values.size(), 2 * compiler::max_numbers_in_value, "values");
    program_.values.push_back({type, std::nullopt});
    return static_cast<Value>(program_.values.size() - 1);
}

Value Builder::constant(Scalar type, Bits bits) {
    bits = truncate(type, bits);
    const auto [entry, is_new] = constants_.try_emplace({type, bits});
    if (is_new) {
        entry->second = variable(type);
        program_.values.back().constant = bits;
    }
    return entry->second;
}

void Builder::assign(Value variable, Value value) {
    append({.kind = Kind::compute, .results = {variable}, .operands = {value}});
}

Value Builder::snapshot(Value variable) {
    const Value current = this->variable(type(variable));
    append({.kind = Kind::compute, .results = {current}, .operands = {variable}});
    return current;
}

std::optional<Value> Builder::fold_constants(Op op, Scalar result_type, const Values& operands) {
    std::array<Bits, 3> bits{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (!known(operands[i])) {
            return std::nullopt;
        }
        bits.at(i) = *known(operands[i]);
    }
    return constant(result_type, evaluate(op, result_type, type(operands[0]), bits));
}

/// Applies the identities that are common in index arithmetic and with opaque alpha, and turns
/// `1 / x` into a reciprocal.
std::optional<Value> Builder::simplify(Op op, Scalar result_type, const Values& operands) {
    if (op == Op::arithmetic_fence) {
        return std::nullopt;
    }
    if (const auto folded = fold_constants(op, result_type, operands)) {
        return folded;
    }
    if (const auto unchanged = drop_identity(op, result_type, operands)) {
        return unchanged;
    }
    if (op == Op::select && (known(operands[0]) || operands[1] == operands[2])) {
        return operands[known(operands[0]) == 1 ? 1 : 2];
    }
    if (op == Op::div && result_type == Scalar::f32 && known(operands[0]) == bits_of(1.0F)) {
        return compute(Op::reciprocal, {operands[1]});
    }
    if (op == Op::imul && (known(operands[0]) == 0 || known(operands[1]) == 0)) {
        return constant(result_type, 0);
    }
    return op == Op::isub ? simplify_difference(operands[0], operands[1]) : std::nullopt;
}

/// Turns `x + 0`, `1 * x` and the like into `x`.
std::optional<Value> Builder::drop_identity(Op op, Scalar result_type,
                                            const Values& operands) const {
    const OpInfo& operation = info(op);
    if (!operation.identity) {
        return std::nullopt;
    }
    const int number = *operation.identity;
    const Bits identity = is_real(result_type) ? real_bits(result_type, number) : number;
    if (known(operands[1]) == identity) {
        return operands[0];
    }
    if (operation.has(OpInfo::commutative) && known(operands[0]) == identity) {
        return operands[1];
    }
    return std::nullopt;
}

/// Turns `(p + offset) - p` into `offset`. A filter that reads at `p + offset` thereby gets an
/// offset that is the same for all pixels.
std::optional<Value> Builder::simplify_difference(Value minuend, Value subtrahend) {
    if (minuend == subtrahend) {
        return constant(type(minuend), 0);
    }
    const auto sum = sums_.find(minuend);
    if (sum == sums_.end()) {
        return std::nullopt;
    }
    const auto& [op, terms] = sum->second;
    if (terms[0] == subtrahend) {
        return op == Op::iadd ? terms[1]
                              : compute(Op::isub, {constant(type(minuend), 0), terms[1]});
    }
    return op == Op::iadd && terms[1] == subtrahend ? std::optional(terms[0]) : std::nullopt;
}

Value Builder::reuse_or_append(Expression expression, Statement statement) {
    for (const std::map<Expression, Value>& scope : available_) {
        if (const auto found = scope.find(expression); found != scope.end()) {
            return found->second;
        }
    }
    const Value result = variable(std::get<Scalar>(expression));
    statement.results = {result};
    append(std::move(statement));
    available_.back().emplace(std::move(expression), result);
    return result;
}

Value Builder::convert(Op op, Scalar result_type, const Values& operands) {
    if (const auto simpler = simplify(op, result_type, operands)) {
        return *simpler;
    }
    Values canonical = operands;
    if (info(op).has(OpInfo::commutative)) {
        std::ranges::sort(canonical);
    }
    const Value result = reuse_or_append({op, result_type, std::move(canonical)},
                                         {.kind = Kind::compute, .op = op, .operands = operands});
    if (op == Op::iadd || op == Op::isub) {
        sums_.try_emplace(result, op, operands);
    }
    return result;
}

Value Builder::compute(Op op, const Values& operands) {
    const std::optional<Scalar> result_type = result_type_of(program_, op, operands);
    if (!result_type) {
        base::fail(ErrorCode::internal, "'{}' needs a result type", info(op).name);
    }
    return convert(op, *result_type, operands);
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
    return compute(Op::select, {condition, if_true, if_false});
}

Value Builder::logical_not(Value condition) {
    return compute(Op::bit_xor, {condition, constant(Scalar::boolean, 1)});
}

std::uint32_t Builder::add_array(Array array) {
    program_.arrays.push_back(std::move(array));
    return static_cast<std::uint32_t>(program_.arrays.size() - 1);
}

Values Builder::load(std::uint32_t array, Value index, std::size_t count) {
    const Array& source = program_.arrays[array];
    if (source.space == Space::constant && count == 1 && known(index)) {
        return {constant(source.type, source.contents.at(*known(index)))};
    }
    if (never_changes(source.space) && count == 1) {
        return {reuse_or_append({array, source.type, {index}},
                                {.kind = Kind::load, .target = array, .operands = {index}})};
    }
    Values results(count);
    for (Value& result : results) {
        result = variable(source.type);
    }
    append({.kind = Kind::load, .target = array, .results = results, .operands = {index}});
    return results;
}

Values Builder::fetch(std::uint32_t texture, Value x, Value y, std::optional<Value> has_weight) {
    Values texel = load(texture, x, 4);
    program_.body.back().operands.push_back(y);
    if (has_weight) {
        program_.body.back().operands.push_back(*has_weight);
    }
    return texel;
}

void Builder::store(std::uint32_t array, Value index, Values scalars) {
    scalars.insert(scalars.begin(), index);
    append({.kind = Kind::store, .target = array, .operands = std::move(scalars)});
}

Value Builder::atomic(Op op, std::uint32_t array, Value index, Values operands) {
    const Value old = variable(program_.arrays[array].type);
    operands.insert(operands.begin(), index);
    append({Kind::atomic, op, array, {old}, std::move(operands)});
    return old;
}

/// A barrier includes a fence on shared memory, so it replaces one that comes just before it.
void Builder::barrier() {
    Statements& body = program_.body;
    if (!body.empty() && body.back().kind == Kind::fence && body.back().target == 0) {
        body.pop_back();
    }
    append({.kind = Kind::barrier});
}

void Builder::only_if(Value condition, const std::function<void()>& fill) {
    if (known(condition) == 1) {
        fill();
    } else {
        append({.kind = Kind::branch, .operands = {condition}, .body = nested(fill)});
    }
}

void Builder::clear(std::uint32_t array) {
    const Value zero = constant(program_.arrays[array].type, 0);
    const Value length = integer(static_cast<std::uint32_t>(program_.arrays[array].length));
    const Value counter = variable(Scalar::i32);
    const std::uint32_t done = new_label();
    const auto iteration = [&] {
        const Value index = snapshot(counter);
        append({.kind = Kind::branch,
                .operands = {compare(Op::iequal, index, length)},
                .body = {{.kind = Kind::jump, .target = done}}});
        store(array, index, {zero});
        assign(counter, compute(Op::iadd, {index, integer(1)}));
    };
    assign(counter, integer(0));
    append({.kind = Kind::block,
            .target = done,
            .body = {{.kind = Kind::loop, .target = new_label(), .body = nested(iteration)}}});
}

void Builder::append(Statement statement) {
    // The limit counts SPIR-V instructions, and one on GLSL vectors becomes up to four statements.
    compiler::require_within(++statement_count_ / 4, compiler::max_instructions,
                             "instructions after inlining");
    program_.body.push_back(std::move(statement));
}

Statements Builder::nested(const std::function<void()>& fill) {
    Statements outer = std::exchange(program_.body, {});
    available_.emplace_back();
    fill();
    available_.pop_back();
    return std::exchange(program_.body, std::move(outer));
}

}  // namespace polyglaze::ir
