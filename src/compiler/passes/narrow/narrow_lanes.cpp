#include "compiler/passes/narrow/narrow_lanes.hpp"

#include "compiler/passes/narrow/narrowing_choice.hpp"

namespace polyglaze::ir {
namespace {

/// Writes a copy of the program in which each carrier has the type of its code.
class LaneNarrower {
public:
    explicit LaneNarrower(const Program& program)
        : program_(program),
          functions_(program),
          flow_(program, functions_),
          shortened_(choose_narrowing(program, flow_, functions_)),
          result_(program) {}

    Program narrow() {
        for (Value value = 0; value < program_.values.size(); ++value) {
            if (flow_.is_carrier(value)) {
                result_.values[value].type = functions_.code_type(flow_.of_value(value).function);
            }
        }
        for (std::uint32_t array = 0; array < program_.arrays.size(); ++array) {
            if (flow_.of_array(array).is_function()) {
                result_.arrays[array].type = functions_.code_type(flow_.of_array(array).function);
            }
        }
        result_.body = rewritten(program_.body);
        return std::move(result_);
    }

private:
    Statements rewritten(const Statements& statements) {
        return emit_.nested([&] {
            for (const Statement& statement : statements) {
                if (flow_.carries(statement)) {
                    add_on_codes(statement);
                } else if (!statement.results.empty() &&
                           shortened_.contains(statement.results[0])) {
                    emit_.set(statement.results[0], Op::copy, {from_codes(statement)});
                } else {
                    add_on_floats(statement);
                }
            }
        });
    }

    /// A carrier is decoded where it is used, which may be after the loop that sets it.
    void add_on_floats(const Statement& statement) {
        Values operands = statement.operands;
        for (Value& operand : operands) {
            if (flow_.is_carrier(operand)) {
                operand = functions_.emit(emit_, flow_.of_value(operand).function, operand);
            }
        }
        emit_.append({statement.kind, statement.op, statement.target, statement.results,
                      std::move(operands), rewritten(statement.body),
                      rewritten(statement.otherwise)});
    }

    void add_on_codes(Statement statement) {
        const CodeFunctions::Id function = is_access(statement)
                                               ? flow_.of_array(statement.target).function
                                               : flow_.of_value(statement.results[0]).function;
        for (Value& source : std::span(statement.operands).last(sources_of(statement).size())) {
            source = code_of(source, function);
        }
        if (statement.op == Op::min || statement.op == Op::max) {
            const bool rises = functions_.direction(function) > 0;
            statement.op = (statement.op == Op::min) == rises ? Op::umin : Op::umax;
        }
        emit_.append(std::move(statement));
    }

    Value code_of(Value value, CodeFunctions::Id function) {
        if (const std::optional<Bits> bits = program_.values[value].constant) {
            return emit_.add_value(
                {functions_.code_type(function), functions_.code_for(function, *bits)});
        }
        return flow_.of_value(value).code;
    }

    /// The result of a statement that `choose_narrowing` has chosen to shorten.
    Value from_codes(const Statement& statement) {
        const CodeFlow::Fact& fact = flow_.of_value(statement.results[0]);
        if (fact.state == CodeFlow::Fact::State::derived) {
            return functions_.emit_short_form(emit_, fact.function, fact.code);
        }
        Value a = flow_.of_value(statement.operands[0]).code;
        Value b = flow_.of_value(statement.operands[1]).code;
        if (functions_.direction(flow_.of_value(statement.operands[0]).function) < 0) {
            std::swap(a, b);
        }
        switch (statement.op) {
            case Op::equal: return emit_.compute(Op::iequal, {a, b});
            case Op::less: return emit_.compute(Op::uless, {a, b});
            default: return emit_.logical_not(emit_.compute(Op::uless, {b, a}));
        }
    }

    const Program& program_;
    CodeFunctions functions_;
    CodeFlow flow_;
    std::set<Value> shortened_;
    Program result_;
    Emitter emit_{result_};
};

}  // namespace

void narrow_lanes(Program& program) {
    program = LaneNarrower(program).narrow();
}

}  // namespace polyglaze::ir
