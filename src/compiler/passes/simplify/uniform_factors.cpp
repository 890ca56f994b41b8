#include "compiler/passes/simplify/uniform_factors.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/ir/subgroups.hpp"
#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

constexpr std::size_t min_uses = 24;

/// Other uniform registers are needed for addresses and counters.
constexpr std::size_t max_factors = 32;

class FactorBroadcaster {
public:
    explicit FactorBroadcaster(Program& program)
        : program_(program), def_use_(program), emit_(program) {}

    /// Returns the statements that belong before `body`, whose factors it replaces.
    Statements hoist_from(Statements& body) {
        Values replacements(program_.values.size());
        std::iota(replacements.begin(), replacements.end(), 0);
        Statements prologue = emit_.nested([&] {
            for_each_statement(body, [&](const Statement& statement, bool) { note(statement); });
            const std::map<Value, Value> broadcasts = broadcast_most_used();
            for (const auto& [original, copy] : copies_) {
                if (const auto found = broadcasts.find(copy); found != broadcasts.end()) {
                    replacements[original] = found->second;
                }
            }
        });
        replace_operands(body, replacements);
        return prologue;
    }

private:
    /// Appends a copy of each statement that depends only on uniforms. Most turn out to be dead.
    void note(const Statement& statement) {
        if (statement.kind == Kind::compute && statement.op == Op::multiply_add) {
            for (const Value factor : {statement.operands[0], statement.operands[1]}) {
                // A uniform that is only loaded is an operand in constant memory already.
                if (copies_.contains(factor) && !is_load(*def_use_.definition(factor))) {
                    ++uses_[copies_.at(factor)];
                }
            }
        }
        const bool is_pure = statement.kind == Kind::compute ||
                             (statement.kind == Kind::load &&
                              program_.arrays[statement.target].space == Space::uniform);
        const auto is_fixed = [&](Value value) {
            return emit_.known(value) || copies_.contains(value);
        };
        if (is_pure && statement.results.size() == 1 &&
            !def_use_.is_variable(statement.results[0]) &&
            std::ranges::all_of(statement.operands, is_fixed)) {
            copies_[statement.results[0]] = copy_of(statement);
        }
    }

    /// Equal computations get one copy.
    Value copy_of(Statement statement) {
        for (Value& operand : statement.operands) {
            operand = emit_.known(operand) ? operand : copies_.at(operand);
        }
        const Scalar type = emit_.type(statement.results[0]);
        const auto [entry, is_new] = computed_.try_emplace(
            {statement.kind, statement.op, statement.target, type, statement.operands});
        if (is_new) {
            statement.results = {entry->second = emit_.variable(type)};
            emit_.append(std::move(statement));
        }
        return entry->second;
    }

    /// Only the first lane offers the factor. An assembler that saw that all lanes have it would
    /// drop the broadcast, and compute the factor again wherever it is used.
    Value broadcast(Value factor) {
        const Value zero = emit_.integer(0);
        const Value lane = emit_.variable(Scalar::i32);
        emit_.append(subgroup_statement(SubgroupOp::lane, {lane}, {}));
        const Value offered =
            emit_.compute(Op::select, {emit_.compute(Op::iequal, {lane, zero}),
                                       emit_.convert(Op::bitcast, Scalar::i32, {factor}), zero});
        const Value taken = emit_.variable(Scalar::i32);
        emit_.append(subgroup_statement(SubgroupOp::shuffle, {taken}, {offered, zero}));
        return emit_.convert(Op::bitcast, Scalar::f32, {taken});
    }

    std::map<Value, Value> broadcast_most_used() {
        std::vector<std::pair<Value, std::size_t>> ranked(uses_.begin(), uses_.end());
        std::ranges::stable_sort(ranked, std::greater(), &std::pair<Value, std::size_t>::second);
        std::map<Value, Value> broadcasts;
        for (const auto& [factor, uses] : ranked) {
            if (uses >= min_uses && broadcasts.size() < max_factors &&
                emit_.type(factor) == Scalar::f32) {
                broadcasts[factor] = broadcast(factor);
            }
        }
        return broadcasts;
    }

    const Program& program_;
    DefUse def_use_;
    Emitter emit_;
    std::map<Value, Value> copies_;  // For each value that depends only on uniforms.
    std::map<std::tuple<Kind, Op, std::uint32_t, Scalar, Values>, Value> computed_;
    std::map<Value, std::size_t> uses_;  // Of each copy, as a factor.
};

}  // namespace

void broadcast_uniform_factors(Program& program, std::uint32_t subgroup_size) {
    if (program.group_size[0] % subgroup_size != 0) {
        return;
    }
    FactorBroadcaster broadcaster(program);
    Statements body = std::exchange(program.body, {});
    program.body = broadcaster.hoist_from(body);
    std::ranges::move(body, std::back_inserter(program.body));
}

}  // namespace polyglaze::ir
