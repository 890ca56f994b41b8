#include "compiler/ir/builder.hpp"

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
    const Value present = this->variable(type(variable));
    append({.kind = Kind::compute, .results = {present}, .operands = {variable}});
    return present;
}

/// Folds constants and the identities that index arithmetic and opaque alpha are full of, and spots
/// reciprocals.
std::optional<Value> Builder::simplified(Op op, Scalar result_type, const Values& operands) {
    std::array<Bits, 3> bits{};
    std::size_t constants = 0;
    for (; constants < operands.size() && known(operands[constants]); ++constants) {
        bits.at(constants) = *known(operands[constants]);
    }
    if (constants == operands.size()) {
        const auto folded = evaluate(op, result_type, type(operands[0]), bits);
        return folded ? std::optional(constant(result_type, *folded)) : std::nullopt;
    }
    if (op == Op::select && (constants > 0 || operands[1] == operands[2])) {
        return operands[bits[0] != 0 ? 1 : 2];
    }
    if (op == Op::div && result_type == Scalar::f32 && known(operands[0]) == bits_of(1.0F)) {
        return compute(Op::reciprocal, {operands[1]});
    }
    if (op == Op::isub) {
        return simplified_difference(operands[0], operands[1]);
    }
    return without_identity(op, result_type, operands);
}

std::optional<Value> Builder::without_identity(Op op, Scalar result_type, const Values& operands) {
    if (op == Op::imul && (known(operands[0]) == 0 || known(operands[1]) == 0)) {
        return integer(0);
    }
    if (op == Op::iadd || op == Op::imul || op == Op::mul) {
        const Bits one = op == Op::mul ? real_bits(result_type, 1) : 1;
        const Bits identity = op == Op::iadd ? 0 : one;
        for (const std::size_t side : {0, 1}) {
            if (known(operands[side]) == identity) {
                return operands[1 - side];
            }
        }
    }
    return std::nullopt;
}

/// A read at `p + offset` becomes one at that offset again, which all pixels share.
std::optional<Value> Builder::simplified_difference(Value from, Value taken) {
    if (from == taken || known(taken) == 0) {
        return from == taken ? integer(0) : from;
    }
    const auto sum = sums_.find(from);
    if (sum == sums_.end()) {
        return std::nullopt;
    }
    const auto& [op, terms] = sum->second;
    if (terms[0] == taken) {
        return op == Op::iadd ? terms[1] : compute(Op::isub, {integer(0), terms[1]});
    }
    return op == Op::iadd && terms[1] == taken ? std::optional(terms[0]) : std::nullopt;
}

Value Builder::once(Recipe recipe, Statement statement) {
    for (const std::map<Recipe, Value>& values : at_hand_) {
        if (const auto found = values.find(recipe); found != values.end()) {
            return found->second;
        }
    }
    const Value result = variable(std::get<Scalar>(recipe));
    statement.results = {result};
    append(std::move(statement));
    return at_hand_.back()[std::move(recipe)] = result;
}

Value Builder::convert(Op op, Scalar result_type, const Values& operands) {
    if (const auto simpler = simplified(op, result_type, operands)) {
        return *simpler;
    }
    const Value result =
        once({op, result_type, operands}, {.kind = Kind::compute, .op = op, .operands = operands});
    if (op == Op::iadd || op == Op::isub) {
        sums_.try_emplace(result, op, operands);
    }
    return result;
}

Value Builder::compute(Op op, const Values& operands) {
    const Scalar result_type = type(operands.front());
    return convert(op, result_type, operands);
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
    return convert(Op::select, type(if_true), {condition, if_true, if_false});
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
        return {once({array, source.type, {index}},
                     {.kind = Kind::load, .target = array, .operands = {index}})};
    }
    Values results(count);
    for (Value& result : results) {
        result = variable(source.type);
    }
    append({.kind = Kind::load, .target = array, .results = results, .operands = {index}});
    return results;
}

Values Builder::fetch(std::uint32_t texture, Value x, Value y) {
    Values texel = load(texture, x, 4);
    program_.body.back().operands.push_back(y);
    return texel;
}

void Builder::store(std::uint32_t array, Value index, Values scalars) {
    scalars.insert(scalars.begin(), index);
    append({.kind = Kind::store, .target = array, .operands = std::move(scalars)});
}

Value Builder::atomic(Op op, std::uint32_t array, Value index, Values operands) {
    const Value old = variable(Scalar::i32);
    operands.insert(operands.begin(), index);
    append({Kind::atomic, op, array, {old}, std::move(operands)});
    return old;
}

/// It stands for a fence on shared memory, which shaders often put just before it.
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
    const auto round = [&] {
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
            .body = {{.kind = Kind::loop, .target = new_label(), .body = nested(round)}}});
}

void Builder::append(Statement statement) {
    // An instruction on vectors becomes up to four statements.
    compiler::require_within(++statements_ / 4, compiler::max_instructions,
                             "instructions after inlining");
    program_.body.push_back(std::move(statement));
}

Statements Builder::nested(const std::function<void()>& fill) {
    Statements outer = std::exchange(program_.body, {});
    at_hand_.emplace_back();
    fill();
    at_hand_.pop_back();
    return std::exchange(program_.body, std::move(outer));
}

}  // namespace polyglaze::ir
