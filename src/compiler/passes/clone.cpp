#include "compiler/passes/clone.hpp"

#include <map>

namespace polyglaze::ir {
namespace {

class Cloner {
public:
    explicit Cloner(Emitter& emitter) : emit_(emitter) {}

    void rename(Statement& statement) {
        for (Value& operand : statement.operands) {
            const auto renamed = values_.find(operand);
            operand = renamed != values_.end() ? renamed->second : operand;
        }
        for (Value& result : statement.results) {
            if (!values_.contains(result)) {
                values_[result] = emit_.variable(emit_.type(result));
            }
            result = values_[result];
        }
        if (has_label(statement)) {
            labels_[statement.target] = emit_.new_label();
        }
        if (has_label(statement) || statement.kind == Statement::Kind::jump) {
            statement.target = labels_.at(statement.target);
        }
        for (Statements* list : {&statement.body, &statement.otherwise}) {
            for (Statement& inner : *list) {
                rename(inner);
            }
        }
    }

private:
    Emitter& emit_;
    std::map<Value, Value> values_;
    std::map<std::uint32_t, std::uint32_t> labels_;
};

}  // namespace

Statement clone(Emitter& emitter, const Statement& original) {
    Statement copy = original;
    Cloner(emitter).rename(copy);
    return copy;
}

}  // namespace polyglaze::ir
