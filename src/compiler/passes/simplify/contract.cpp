#include "compiler/passes/simplify/contract.hpp"

#include <map>
#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

class Contractor {
public:
    Contractor(Program& program, bool may_fuse) : emit_(program), may_fuse_(may_fuse) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (statement.kind == Statement::Kind::compute) {
                rewrite(statement);
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    void rewrite(Statement& statement) {
        if (statement.op == Op::arithmetic_fence) {
            statement.op = Op::copy;
        } else if (statement.op == Op::mul && may_fuse_ &&
                   emit_.type(statement.results[0]) != Scalar::f16) {
            // Halves are left out, so that they round alike where they are native and emulated.
            factors_[statement.results[0]] = statement.operands;
        } else if (statement.op == Op::add || statement.op == Op::sub) {
            if (std::optional<Values> operands = fused_operands(statement)) {
                statement.op = Op::multiply_add;
                statement.operands = std::move(*operands);
            }
        }
    }

    /// Only a constant is subtracted from an unrounded product. Otherwise the fraction
    /// `a * b - floor(a * b)` could become negative.
    std::optional<Values> fused_operands(const Statement& sum) {
        const Value left = sum.operands[0];
        const Value right = sum.operands[1];
        const bool adds = sum.op == Op::add;
        const auto signed_term = [&](Value value) {
            return adds ? value : emit_.compute(Op::negate, {value});
        };
        if (const auto product = factors_.find(right);
            product != factors_.end() && (adds || !factors_.contains(left))) {
            return Values{signed_term(product->second[0]), product->second[1], left};
        }
        if (const auto product = factors_.find(left);
            product != factors_.end() && (adds || emit_.known(right))) {
            return Values{product->second[0], product->second[1], signed_term(right)};
        }
        return std::nullopt;
    }

    Emitter emit_;
    bool may_fuse_;
    std::map<Value, Values> factors_;  // Of each product so far.
};

}  // namespace

void contract(Program& program, bool may_fuse) {
    Contractor contractor(program, may_fuse);
    contractor.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
