#include "compiler/ir/uniformity.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::ir {

using Kind = Statement::Kind;

Uniformity::Uniformity(const Program& program)
    : program_(program),
      def_use_(program),
      varies_(program.values.size()),
      is_blended_(program.values.size()) {
    while (std::exchange(changed_, false)) {
        visit({nullptr, &program.body});
    }
}

void Uniformity::visit(const Scope& scope) {
    scopes_.push_back(scope);
    for (const Statement& statement : *scope.statements) {
        if (statement.kind == Kind::jump) {
            note_jump(statement);
        } else if (statement.kind == Kind::branch) {
            visit({&statement, &statement.body, varies(statement.operands[0])});
            visit({&statement, &statement.otherwise, varies(statement.operands[0])});
        } else if (statement.kind == Kind::block || statement.kind == Kind::loop) {
            visit({&statement, &statement.body, is_uneven(statement.target)});
        } else {
            note_results(statement);
        }
    }
    scopes_.pop_back();
}

void Uniformity::note_jump(const Statement& jump) {
    const auto is_target = [&](const Scope& scope) {
        return scope.owner->kind != Kind::branch && scope.owner->target == jump.target;
    };
    for (auto scope = scopes_.rbegin(); !is_target(*scope); ++scope) {
        if (scope->has_idle_lanes) {
            uneven_jumps_.insert(&jump);
            changed_ |= uneven_labels_.insert(jump.target).second;
        }
    }
}

bool Uniformity::gives_each_lane_its_own(const Statement& statement) const {
    if (statement.kind == Kind::load) {
        const Space space = program_.arrays[statement.target].space;
        if (space == Space::local || (space == Space::invocation_id &&
                                      program_.values[statement.operands[0]].constant == 0)) {
            return true;
        }
    }
    return std::ranges::any_of(statement.operands, [this](Value value) { return varies(value); });
}

/// What is read only where the same lanes are active may stay uniform. So the counter of a loop
/// does, even if lanes leave that early.
bool Uniformity::outlives_a_parting(Value value) const {
    const auto parted =
        std::ranges::find_if(scopes_.rbegin(), scopes_.rend(), &Scope::has_idle_lanes);
    if (parted == scopes_.rend()) {
        return false;
    }
    const bool may_reach_next_turn =
        parted->owner->kind == Kind::loop && def_use_.definition(value) == nullptr;
    return may_reach_next_turn || def_use_.is_read_outside(value, *parted->statements);
}

void Uniformity::note_results(const Statement& statement) {
    for (const Value result : statement.results) {
        is_blended_[result] = is_blended_[result] || outlives_a_parting(result);
        if (!varies_[result] && (is_blended_[result] || gives_each_lane_its_own(statement))) {
            varies_[result] = changed_ = true;
        }
    }
}

}  // namespace polyglaze::ir
