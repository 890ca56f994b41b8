#include "compiler/passes/conversions.hpp"

#include <numeric>

namespace polyglaze::ir {
namespace {

/// Finds the conversions that undo an earlier one.
class RoundTrips {
public:
    explicit RoundTrips(const Program& program)
        : program_(program), definitions_(program.values.size()), origins_(program.values.size()) {
        std::iota(origins_.begin(), origins_.end(), 0);
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            for (const Value result : statement.results) {
                definitions_[result] = is_copy(statement) ? nullptr : &statement;
            }
            if (const std::optional<Value> original = restored_by(statement)) {
                origins_[statement.results[0]] = *original;
            }
        });
    }

    /// For each value, the one that it restores, or else the value itself.
    const Values& origins() const { return origins_; }

private:
    Scalar type_of(Value value) const { return program_.values[value].type; }

    /// The value that a statement gets back by undoing a conversion, if it does. A variable does
    /// not count, since it could have changed in between.
    std::optional<Value> restored_by(const Statement& second) const {
        if (second.kind != Statement::Kind::compute ||
            (second.op != Op::bitcast && second.op != Op::convert_float)) {
            return std::nullopt;
        }
        const Statement* first = definitions_[origins_[second.operands[0]]];
        if (first == nullptr || first->kind != Statement::Kind::compute || first->op != second.op) {
            return std::nullopt;
        }
        const Value original = origins_[first->operands[0]];
        const bool is_lossless = size_of(type_of(second.operands[0])) >= size_of(type_of(original));
        const bool has_same_type = type_of(original) == type_of(second.results[0]);
        return is_lossless && has_same_type && definitions_[original] != nullptr
                   ? std::optional(original)
                   : std::nullopt;
    }

    const Program& program_;
    std::vector<const Statement*> definitions_;  // Null for a constant or a variable.
    Values origins_;
};

}  // namespace

void cancel_conversions(Program& program) {
    replace_operands(program.body, RoundTrips(program).origins());
}

}  // namespace polyglaze::ir
