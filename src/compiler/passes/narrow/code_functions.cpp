#include "compiler/passes/narrow/code_functions.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/ir/exact_evaluation.hpp"

namespace polyglaze::ir {
namespace {

/// Trying a function of 16 bits takes about a millisecond for each of its steps.
constexpr std::size_t max_steps_of_function = 96;

Value emit_linear(Emitter& emitter, const CodeFunctions::Linear& form, Scalar type, Value code) {
    const auto constant = [&](Bits bits) { return emitter.add_value({type, bits}); };
    if (form.slope == 0) {
        return constant(form.offset);
    }
    Value value = code;
    if (emitter.type(code) != type) {
        value = emitter.convert(Op::convert_unsigned, type, {code});
    }
    if (signed_of(type, form.slope) == -1) {
        return emitter.compute(Op::isub, {constant(form.offset), value});
    }
    if (form.slope != 1) {
        value = emitter.compute(Op::imul, {value, constant(form.slope)});
    }
    return form.offset == 0 ? value : emitter.compute(Op::iadd, {value, constant(form.offset)});
}

Value emit_is_inside(Emitter& emitter, const CodeFunctions::Interval& form, Value code) {
    const Scalar type = emitter.type(code);
    const auto constant = [&](Bits bits) { return emitter.add_value({type, bits}); };
    if (type == Scalar::boolean) {
        return code;
    }
    if (form.first == form.last) {
        return emitter.compute(Op::iequal, {code, constant(form.first)});
    }
    if (signed_of(type, form.last) == -1) {
        return emitter.compute(Op::uless, {constant(form.first - 1), code});
    }
    const Value past_first = emitter.compute(Op::isub, {code, constant(form.first)});
    return emitter.compute(Op::uless, {past_first, constant(form.last - form.first + 1)});
}

}  // namespace

CodeFunctions::Id CodeFunctions::add(const Node& node) {
    const auto [entry, is_new] = ids_.try_emplace(node, nodes_.size());
    if (is_new) {
        std::vector<Id> steps{entry->second};
        for (const Id operand : node.operands) {
            std::ranges::copy(steps_[operand], std::back_inserter(steps));
        }
        std::ranges::sort(steps);
        steps.erase(std::ranges::unique(steps).begin(), steps.end());
        nodes_.push_back(node);
        steps_.push_back(std::move(steps));
        results_.push_back(0);
    }
    return entry->second;
}

CodeFunctions::Id CodeFunctions::identity(Scalar code_type) {
    return add({Node::Kind::code, code_type});
}

CodeFunctions::Id CodeFunctions::constant(Scalar type, Bits bits) {
    return add({.kind = Node::Kind::constant, .type = type, .detail = bits});
}

std::optional<CodeFunctions::Id> CodeFunctions::apply(const Statement& statement,
                                                      const std::vector<Id>& operands) {
    if (!is_load(statement) && !is_exactly_defined(statement.op)) {
        return std::nullopt;
    }
    const Scalar type = program_.values[statement.results[0]].type;
    const Id function = is_load(statement)
                            ? add({Node::Kind::load, type, Op::copy, statement.target, operands})
                            : add({Node::Kind::computation, type, statement.op, 0, operands});
    return steps_[function].size() <= max_steps_of_function ? std::optional(function)
                                                            : std::nullopt;
}

Scalar CodeFunctions::code_type(Id function) const {
    const auto is_code = [this](Id step) { return nodes_[step].kind == Node::Kind::code; };
    return nodes_[*std::ranges::find_if(steps_[function], is_code)].type;
}

std::size_t CodeFunctions::cost(Id function) const {
    return std::ranges::count_if(steps_[function],
                                 [this](Id step) { return !nodes_[step].operands.empty(); });
}

/// The results of the node's operands must be in `results_`.
std::optional<Bits> CodeFunctions::result_of(const Node& node, Bits code) const {
    if (node.operands.empty()) {
        return node.kind == Node::Kind::code ? code : node.detail;
    }
    std::array<Bits, 3> operands{};
    for (std::size_t index = 0; index < node.operands.size(); ++index) {
        operands[index] = results_[node.operands[index]];
    }
    if (node.kind == Node::Kind::computation) {
        return evaluate_exactly(node.op, node.type, nodes_[node.operands[0]].type, operands);
    }
    const std::vector<Bits>& contents = program_.arrays[node.detail].contents;
    return operands[0] < contents.size() ? std::optional(contents[operands[0]]) : std::nullopt;
}

std::optional<Bits> CodeFunctions::result_of(Id function, Bits code) {
    for (const Id step : steps_[function]) {
        const std::optional<Bits> result = result_of(nodes_[step], code);
        if (!result) {
            return std::nullopt;
        }
        results_[step] = *result;
    }
    return results_[function];
}

int CodeFunctions::find_direction(Id function) {
    const auto number_at = [&](Bits code) {
        const std::optional<Bits> result = result_of(function, code);
        return result ? real_of(Scalar::f32, *result) : std::numeric_limits<double>::quiet_NaN();
    };
    const int sign = number_at(0) < number_at(1) ? 1 : -1;
    double previous = sign * number_at(0);
    for (Bits code = 1, last = last_code(function); code <= last; ++code) {
        const double next = sign * number_at(code);
        if (!(previous < next)) {
            return 0;
        }
        previous = next;
    }
    return sign;
}

int CodeFunctions::direction(Id function) {
    const auto [entry, is_new] = directions_.try_emplace(function);
    if (is_new) {
        entry->second = find_direction(function);
    }
    return entry->second;
}

std::optional<Bits> CodeFunctions::code_for(Id function, Bits result) {
    const int sign = direction(function);
    if (sign == 0) {
        return std::nullopt;
    }
    const auto comes_before = [&](std::uint32_t code) {
        return sign * real_of(Scalar::f32, *result_of(function, code)) <
               sign * real_of(Scalar::f32, result);
    };
    const std::ranges::iota_view codes(0U, static_cast<std::uint32_t>(last_code(function)));
    const Bits code = std::ranges::partition_point(codes, comes_before) - codes.begin();
    return result_of(function, code) == result ? std::optional(code) : std::nullopt;
}

std::optional<CodeFunctions::ShortForm> CodeFunctions::as_linear(Id function) {
    const Scalar type = nodes_[function].type;
    const Bits offset = result_of(function, 0).value_or(0);
    const Bits slope = truncate(type, result_of(function, 1).value_or(0) - offset);
    if (slope != 0 && (type == Scalar::boolean || code_type(function) == Scalar::boolean)) {
        return std::nullopt;
    }
    for (Bits code = 0, last = last_code(function); code <= last; ++code) {
        if (result_of(function, code) != truncate(type, slope * code + offset)) {
            return std::nullopt;
        }
    }
    return Linear{slope, offset};
}

std::optional<CodeFunctions::ShortForm> CodeFunctions::as_interval(Id function) {
    Interval form{.outside = result_of(function, 0).value_or(0)};
    for (Bits code = 0, last = last_code(function); code <= last; ++code) {
        const std::optional<Bits> result = result_of(function, code);
        if (result == form.outside) {
            continue;
        }
        if (result && form.first == 0) {
            form.first = code;
            form.inside = *result;
        } else if (result != form.inside || code != form.last + 1) {
            return std::nullopt;
        }
        form.last = code;
    }
    return form;
}

std::optional<CodeFunctions::ShortForm> CodeFunctions::short_form(Id function) {
    const auto [entry, is_new] = short_forms_.try_emplace(function);
    if (is_new) {
        const std::optional<ShortForm> linear = as_linear(function);
        entry->second = linear ? linear : as_interval(function);
    }
    return entry->second;
}

Value CodeFunctions::emit(Emitter& emitter, Id function, Value code) const {
    std::map<Id, Value> values;
    for (const Id step : steps_[function]) {
        const Node& node = nodes_[step];
        Values operands;
        for (const Id operand : node.operands) {
            operands.push_back(values[operand]);
        }
        Value& value = values[step];
        switch (node.kind) {
            case Node::Kind::code: value = code; break;
            case Node::Kind::constant: value = emitter.add_value({node.type, node.detail}); break;
            case Node::Kind::computation:
                value = emitter.convert(node.op, node.type, operands);
                break;
            case Node::Kind::load:
                value = emitter.variable(node.type);
                emitter.append({.kind = Statement::Kind::load,
                                .target = static_cast<std::uint32_t>(node.detail),
                                .results = {value},
                                .operands = operands});
        }
    }
    return values[function];
}

Value CodeFunctions::emit_short_form(Emitter& emitter, Id function, Value code) const {
    const Scalar type = nodes_[function].type;
    const ShortForm& form = short_forms_.at(function).value();
    if (const auto* linear = std::get_if<Linear>(&form)) {
        return emit_linear(emitter, *linear, type, code);
    }
    const auto& interval = std::get<Interval>(form);
    const Value is_inside = emit_is_inside(emitter, interval, code);
    if (type == Scalar::boolean) {
        return interval.inside != 0 ? is_inside : emitter.logical_not(is_inside);
    }
    return emitter.compute(Op::select, {is_inside, emitter.add_value({type, interval.inside}),
                                        emitter.add_value({type, interval.outside})});
}

}  // namespace polyglaze::ir
