#include "compiler/passes/vectorize/repetition.hpp"

#include <algorithm>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// A value that takes no more instructions than this is computed faster than it is replayed.
constexpr std::uint64_t max_recomputed_cost = 2;

/// How often an inner loop is taken to run.
constexpr std::uint64_t assumed_taps = 4;

}  // namespace

Repetition::Repetition(const Program& program, const Statements& region, std::set<Value> changing,
                       Work work)
    : program_(program), work_(work), changing_(std::move(changing)) {
    for (std::size_t known = ~std::size_t{0};
         known != changing_.size() + changing_labels_.size();) {
        known = changing_.size() + changing_labels_.size();
        propagate(region, false);
    }
    std::set<Value> is_set;
    for_each_statement(region, [&](const Statement& statement, bool) {
        for (const Value result : statement.results) {
            if (!is_set.insert(result).second) {
                variables_.insert(result);
            }
        }
    });
    find_units(region, 0);
    // Earlier values come first, since later ones may be cheap to compute from them.
    std::erase_if(needed_, [this](Value value) { return !definitions_.contains(value); });
    std::ranges::stable_sort(needed_, {},
                             [this](Value value) { return definitions_[value][0]->position; });
    for (const Value value : needed_) {
        provide(value);
    }
}

std::uint64_t Repetition::saved_work() const {
    std::uint64_t work = 0;
    for (const auto& [statement, unit] : units_) {
        work += unit.is_kept ? 0 : unit.cost * (unit.loop_depth > 1 ? assumed_taps : 1);
    }
    return work;
}

bool Repetition::has_changing(const Values& values) const {
    return std::ranges::any_of(values, [this](Value value) { return changing_.contains(value); });
}

/// A jump out of the whole region changes nothing, since it ends the run.
void Repetition::propagate(const Statements& statements, bool in_changing_control) {
    for (const Statement& statement : statements) {
        const bool changes =
            in_changing_control || has_changing(statement.operands) ||
            (is_access(statement) && !never_changes(program_.arrays[statement.target].space)) ||
            (has_label(statement) && changing_labels_.contains(statement.target));
        if (changes) {
            changing_.insert(statement.results.begin(), statement.results.end());
        }
        if (changes && statement.kind == Kind::jump) {
            changing_labels_.insert(statement.target);
        }
        propagate(statement.body, changes);
        propagate(statement.otherwise, changes);
    }
}

bool Repetition::computes_only_repeated(const Statement& statement) const {
    const Effects effects(statement);
    const auto changes = [this](Value value) { return changing_.contains(value); };
    return !effects.set.empty() && std::ranges::none_of(effects.set, changes) &&
           effects.stored.empty() && effects.exits.empty() && !effects.synchronizes;
}

/// Scalar floats count double, since they take the execution units of vectors. A logical not is
/// free, since it merges with a comparison or a branch.
std::uint64_t Repetition::work_in(const Statement& statement) const {
    if (!statement.results.empty()) {
        const Scalar type = program_.values[statement.results[0]].type;
        const bool is_vector = lanes_of(program_, statement) > 1;
        if ((!is_vector && work_ == Work::vector) ||
            (type == Scalar::boolean && statement.op == Op::bit_xor)) {
            return 0;
        }
        return instruction_count(statement) * (!is_vector && is_real(type) ? 2 : 1);
    }
    std::uint64_t work = 0;
    for (const Statements* list : {&statement.body, &statement.otherwise}) {
        for (const Statement& nested : *list) {
            work += work_in(nested);
        }
    }
    return is_loop(statement) ? work * assumed_taps : work;
}

void Repetition::find_units(const Statements& statements, std::size_t loop_depth) {
    for (const Statement& statement : statements) {
        if (computes_only_repeated(statement)) {
            const Effects effects(statement);
            Unit& unit = units_[&statement];
            unit = {effects.read, units_.size(), loop_depth, work_in(statement)};
            for (const Value value : effects.set) {
                definitions_[value].push_back(&unit);
            }
            continue;
        }
        std::ranges::copy(statement.operands, std::back_inserter(needed_));
        find_units(statement.body, loop_depth + (is_loop(statement) ? 1 : 0));
        find_units(statement.otherwise, loop_depth);
    }
}

/// Adds up the work that a value needs beyond what is provided. Work in outer loops does not count.
bool Repetition::is_cheap(Value value) const {
    const std::size_t loop_depth = definitions_.at(value).back()->loop_depth;
    std::uint64_t cost = 0;
    std::set<const Unit*> counted;
    for (Values pending{value}; !pending.empty() && cost <= max_recomputed_cost;) {
        const Value next = pending.back();
        pending.pop_back();
        if (provided_.contains(next) || !definitions_.contains(next)) {
            continue;
        }
        for (const Unit* unit : definitions_.at(next)) {
            if (!unit->is_kept && unit->loop_depth >= loop_depth && counted.insert(unit).second) {
                cost += unit->cost * (unit->loop_depth > loop_depth ? assumed_taps : 1);
                std::ranges::copy(unit->inputs, std::back_inserter(pending));
            }
        }
    }
    return cost <= max_recomputed_cost;
}

/// Makes a repeated value available in every run, from a table or by computing it.
void Repetition::provide(Value value) {
    if (provided_.contains(value) || !definitions_.contains(value)) {
        return;
    }
    const bool records = !variables_.contains(value) && !is_cheap(value);
    provided_.insert(value);
    if (records) {
        recorded_.insert(value);
        return;
    }
    for (Unit* unit : definitions_.at(value)) {
        if (!std::exchange(unit->is_kept, true)) {
            std::ranges::for_each(unit->inputs, [this](Value input) { provide(input); });
        }
    }
}

}  // namespace polyglaze::ir
