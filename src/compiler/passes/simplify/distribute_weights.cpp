#include "compiler/passes/simplify/distribute_weights.hpp"

#include <map>
#include <set>
#include <utility>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

class Distributor {
public:
    explicit Distributor(Program& program) : emit_(program) {}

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
    struct WeightedPair {
        Value weight;
        Values taps;
    };

    void rewrite(Statement& statement) {
        const Value result = statement.results[0];
        const Values operands = statement.operands;
        if (statement.op == Op::arithmetic_fence) {
            taps_.insert(result);
        } else if (statement.op == Op::mul) {
            for (const std::size_t side : {0, 1}) {
                if (const auto pair = pairs_.find(operands[side]); pair != pairs_.end()) {
                    products_[result] = {operands[1 - side], pair->second};
                }
            }
        } else if (statement.op == Op::add && products_.contains(operands[1])) {
            const auto& [weight, taps] = products_.at(operands[1]);
            const Value first = emit_.compute(Op::mul, {weight, taps[0]});
            statement.operands = {emit_.compute(Op::add, {operands[0], first}),
                                  emit_.compute(Op::mul, {weight, taps[1]})};
        } else if (statement.op == Op::add && taps_.contains(operands[0]) &&
                   taps_.contains(operands[1])) {
            pairs_[result] = operands;
        }
    }

    Emitter emit_;
    std::set<Value> taps_;
    std::map<Value, Values> pairs_;  // The sums of two taps.
    std::map<Value, WeightedPair> products_;
};

}  // namespace

void distribute_weights(Program& program) {
    Distributor distributor(program);
    distributor.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
