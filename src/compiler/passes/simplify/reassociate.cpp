#include "compiler/passes/simplify/reassociate.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/simplify/linear_form.hpp"

namespace polyglaze::ir {
namespace {

class Reassociator {
public:
    explicit Reassociator(Program& program) : def_use_(program), emit_(program), forms_(program) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (is_access(statement) || wraps_index(statement)) {
                statement.operands[0] = emit_sum(statement.operands[0]);
            }
            if (!has_variable(statement.operands) && !has_variable(statement.results)) {
                forms_.note(statement);
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    /// Whether it clamps a word or masks it with a constant, as is done to the row of a line
    /// buffer.
    bool wraps_index(const Statement& statement) const {
        const bool masks = statement.op == Op::bit_and && emit_.known(statement.operands.back());
        return statement.kind == Statement::Kind::compute && (masks || statement.op == Op::smax) &&
               emit_.type(statement.results[0]) == Scalar::i32;
    }

    Value emit_sum(Value index) {
        return emit_.known(index) ? index : forms_.emit_sum(emit_, forms_.of(index));
    }

    bool has_variable(const Values& values) const {
        return std::ranges::any_of(values, [this](Value v) { return def_use_.is_variable(v); });
    }

    DefUse def_use_;
    Emitter emit_;
    LinearForms forms_;
};

}  // namespace

void reassociate_indices(Program& program) {
    Reassociator reassociator(program);
    reassociator.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
