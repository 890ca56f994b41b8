#include "compiler/passes/conversions.hpp"

#include <numeric>

namespace polyglaze::ir {
namespace {

class ConversionCanceller {
public:
    explicit ConversionCanceller(const Program& program)
        : program_(program),
          definitions_(program.values.size()),
          replacements_(program.values.size()) {
        std::iota(replacements_.begin(), replacements_.end(), 0);
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                definitions_[result] = is_copy(statement) ? nullptr : &statement;
            }
        });
    }

    void visit(Statements& statements) {
        for (Statement& statement : statements) {
            for (Value& operand : statement.operands) {
                operand = replacements_[operand];
            }
            if (const std::optional<Value> original = restored_by(statement)) {
                replacements_[statement.results[0]] = *original;
            }
            visit(statement.body);
            visit(statement.otherwise);
        }
    }

private:
    Scalar type_of(Value value) const { return program_.values[value].type; }

    /// The value that a statement gets back by undoing a conversion, if it does. That must be no
    /// variable, which could have changed in between.
    std::optional<Value> restored_by(const Statement& second) const {
        if (second.kind != Statement::Kind::compute ||
            (second.op != Op::bitcast && second.op != Op::convert_float)) {
            return std::nullopt;
        }
        const Statement* first = definitions_[second.operands[0]];
        if (first == nullptr || first->kind != Statement::Kind::compute || first->op != second.op) {
            return std::nullopt;
        }
        const Value original = first->operands[0];
        const bool is_lossless = size_of(type_of(second.operands[0])) >= size_of(type_of(original));
        const bool has_same_type = type_of(original) == type_of(second.results[0]);
        return is_lossless && has_same_type && definitions_[original] != nullptr
                   ? std::optional(original)
                   : std::nullopt;
    }

    const Program& program_;
    std::vector<const Statement*> definitions_;  // Null for a constant or a variable.
    Values replacements_;
};

}  // namespace

void cancel_conversions(Program& program) {
    ConversionCanceller(program).visit(program.body);
}

}  // namespace polyglaze::ir
