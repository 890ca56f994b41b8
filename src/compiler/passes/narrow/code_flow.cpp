#include "compiler/passes/narrow/code_flow.hpp"

#include <algorithm>
#include <utility>

// The facts of variables and arrays only ever get weaker: from unvisited, to a carrier, to other.
// Those of all other values follow from them, and are worked out anew in each round.

namespace polyglaze::ir {
namespace {

using FlowState = CodeFlow::Fact::State;

constexpr CodeFlow::Fact no_function{FlowState::other};

}  // namespace

std::span<const Value> sources_of(const Statement& statement) {
    const bool skips_first = is_access(statement) || statement.op == Op::select;
    return std::span(statement.operands).subspan(skips_first ? 1 : 0);
}

CodeFlow::CodeFlow(const Program& program, CodeFunctions& functions)
    : program_(program), functions_(functions), def_use_(program) {
    for (const ValueInfo& value : program.values) {
        is_excluded_value_.push_back(value.type != Scalar::f32);
    }
    for (const Array& array : program.arrays) {
        const bool is_scratch = array.space == Space::shared || array.space == Space::local;
        is_excluded_array_.push_back(array.type != Scalar::f32 || !is_scratch);
    }
    for_each_statement(program.body, [this](const Statement& statement, bool) {
        if (statement.kind == Statement::Kind::atomic) {
            is_excluded_array_[statement.target] = true;
        }
    });
    analyze();
}

void CodeFlow::exclude(const Values& values, const std::vector<std::uint32_t>& arrays) {
    for (const Value value : values) {
        is_excluded_value_[value] = true;
    }
    for (const std::uint32_t array : arrays) {
        is_excluded_array_[array] = true;
    }
    analyze();
}

void CodeFlow::analyze() {
    const auto initial = [](bool is_excluded) { return is_excluded ? no_function : Fact(); };
    values_.clear();
    arrays_.clear();
    std::ranges::transform(is_excluded_value_, std::back_inserter(values_), initial);
    std::ranges::transform(is_excluded_array_, std::back_inserter(arrays_), initial);
    const auto settle = [this] {
        for (changed_ = true; std::exchange(changed_, false);) {
            for_each_statement(program_.body, [this](const Statement& next, bool) { visit(next); });
        }
    };
    settle();
    // What no code has reached by now holds only constants.
    for (std::vector<Fact>* facts : {&values_, &arrays_}) {
        std::ranges::replace(*facts, FlowState::unvisited, no_function, &Fact::state);
    }
    settle();
}

void CodeFlow::visit(const Statement& statement) {
    if (is_store(statement)) {
        for (const Value source : sources_of(statement)) {
            accumulate(arrays_[statement.target], source);
        }
    }
    for (const Value result : statement.results) {
        if (def_use_.is_variable(result)) {
            accumulate(values_[result], statement.operands[0]);
        } else {
            values_[result] = fact_of(statement, result);
        }
        if (values_[result].state != FlowState::derived) {
            values_[result].code = result;
        }
    }
}

CodeFlow::Fact CodeFlow::fact_of(const Statement& statement, Value result) {
    if (const std::optional<Fact> fact = derived(statement)) {
        return *fact;
    }
    const Scalar type = program_.values[result].type;
    if (is_code_type(type)) {
        return {FlowState::code, functions_.identity(type)};
    }
    if (is_excluded_value_[result]) {
        return no_function;
    }
    if (is_load(statement)) {
        return arrays_[statement.target];
    }
    return statement.kind == Statement::Kind::compute ? carried(statement) : no_function;
}

/// The fact of a statement whose operands are constants and functions of one and the same code.
std::optional<CodeFlow::Fact> CodeFlow::derived(const Statement& statement) {
    const bool is_lookup =
        is_load(statement) && program_.arrays[statement.target].space == Space::constant;
    if (!is_lookup && (statement.kind != Statement::Kind::compute || is_copy(statement))) {
        return std::nullopt;
    }
    std::optional<Value> code;
    std::vector<CodeFunctions::Id> operands;
    for (const Value operand : statement.operands) {
        const ValueInfo& info = program_.values[operand];
        const Fact& fact = values_[operand];
        if (info.constant) {
            operands.push_back(functions_.constant(info.type, *info.constant));
        } else if (fact.is_function() && !def_use_.is_variable(operand) &&
                   fact.code == code.value_or(fact.code)) {
            code = fact.code;
            operands.push_back(fact.function);
        } else {
            return std::nullopt;
        }
    }
    const auto function = code ? functions_.apply(statement, operands) : std::nullopt;
    return function ? std::optional(Fact{FlowState::derived, *function, *code}) : std::nullopt;
}

CodeFlow::Fact CodeFlow::carried(const Statement& computation) {
    const bool needs_order = computation.op == Op::min || computation.op == Op::max;
    if (!needs_order && computation.op != Op::select && computation.op != Op::copy) {
        return no_function;
    }
    // A constant can be judged only once the function is known, so the sources are joined twice.
    Fact fact;
    for (int pass = 0; pass < 2; ++pass) {
        for (const Value source : sources_of(computation)) {
            fact = joined(fact, source);
        }
    }
    const bool lacks_order =
        needs_order && fact.is_function() && functions_.direction(fact.function) == 0;
    return lacks_order ? no_function : fact;
}

/// What is left of a carrier's fact if it also passes on this source.
CodeFlow::Fact CodeFlow::joined(Fact carrier, Value source) {
    if (carrier.state == FlowState::other) {
        return carrier;
    }
    if (const std::optional<Bits> bits = program_.values[source].constant) {
        const bool fits = !carrier.is_function() || functions_.code_for(carrier.function, *bits);
        return fits ? carrier : no_function;
    }
    const Fact& fact = values_[source];
    if (fact.state == FlowState::unvisited) {
        return carrier;
    }
    const bool fits = fact.is_function() &&
                      functions_.code_type(fact.function) != Scalar::boolean &&
                      (!carrier.is_function() || carrier.function == fact.function);
    return fits ? Fact{FlowState::carrier, fact.function} : no_function;
}

void CodeFlow::accumulate(Fact& carrier, Value source) {
    const Fact fact = joined(carrier, source);
    if (fact.state != carrier.state) {
        carrier = fact;
        changed_ = true;
    }
}

bool CodeFlow::carries(const Statement& statement) const {
    if (is_access(statement)) {
        return arrays_[statement.target].state == FlowState::carrier;
    }
    return statement.kind == Statement::Kind::compute && is_carrier(statement.results[0]);
}

bool CodeFlow::compares_codes(const Statement& statement) const {
    if (statement.op != Op::equal && statement.op != Op::less && statement.op != Op::less_equal) {
        return false;
    }
    const auto is_coded_float = [this](Value value) {
        const Fact& fact = values_[value];
        return fact.is_function() && program_.values[value].type == Scalar::f32 &&
               functions_.code_type(fact.function) != Scalar::boolean;
    };
    const CodeFunctions::Id function = values_[statement.operands[0]].function;
    return std::ranges::all_of(statement.operands, is_coded_float) &&
           values_[statement.operands[1]].function == function &&
           functions_.direction(function) != 0;
}

}  // namespace polyglaze::ir
