#include "compiler/ir/uniformity.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/subgroups.hpp"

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
            visit_jump(statement);
        } else if (statement.kind == Kind::branch) {
            visit({&statement, &statement.body, varies(statement.operands[0])});
            visit({&statement, &statement.otherwise, varies(statement.operands[0])});
        } else if (statement.kind == Kind::barrier) {
            has_divergent_barrier_ |= std::ranges::any_of(scopes_, &Scope::is_divergent);
        } else if (statement.kind == Kind::parallel_loop) {
            visit_parallel_loop(statement);
        } else if (has_label(statement)) {
            visit({&statement, &statement.body, is_divergent(statement.target)});
        } else {
            visit_results(statement);
        }
    }
    scopes_.pop_back();
}

void Uniformity::visit_parallel_loop(const Statement& loop) {
    is_in_lanes_ = true;
    varies_[loop.results[0]] = true;
    visit({&loop, &loop.body});
    is_in_lanes_ = spans_invocations();
}

void Uniformity::visit_jump(const Statement& jump) {
    const auto is_target = [&](const Scope& scope) {
        return has_label(*scope.owner) && scope.owner->target == jump.target;
    };
    for (auto scope = scopes_.rbegin(); !is_target(*scope); ++scope) {
        if (scope->is_divergent) {
            divergent_jumps_.insert(&jump);
            changed_ |= divergent_labels_.insert(jump.target).second;
        }
    }
}

bool Uniformity::gives_varying_results(const Statement& statement) const {
    if (statement.kind == Kind::subgroup) {
        const SubgroupOp op = subgroup_op(statement);
        return op == SubgroupOp::shuffle ? varies(statement.operands[1])
                                         : op != SubgroupOp::ballot && op != SubgroupOp::reduce;
    }
    if (statement.kind == Kind::atomic && spans_invocations()) {
        return true;
    }
    if (statement.kind == Kind::load && is_in_lanes_) {
        const Space space = program_.arrays[statement.target].space;
        if (space == Space::local || (space == Space::invocation_id && spans_invocations() &&
                                      program_.values[statement.operands[0]].constant == 0)) {
            return true;
        }
    }
    return std::ranges::any_of(statement.operands, [this](Value value) { return varies(value); });
}

/// Whether a value that is being set may be read outside the innermost divergent scope. If not, it
/// is read only while the same lanes are active, and may stay uniform. A loop's counter therefore
/// stays uniform even if some lanes leave the loop early.
bool Uniformity::escapes_divergent_scope(Value value) const {
    const auto divergent =
        std::ranges::find_if(scopes_.rbegin(), scopes_.rend(), &Scope::is_divergent);
    if (divergent == scopes_.rend()) {
        return false;
    }
    const bool may_reach_next_iteration =
        divergent->owner->kind == Kind::loop && def_use_.definition(value) == nullptr;
    return may_reach_next_iteration || def_use_.is_read_outside(value, *divergent->statements);
}

void Uniformity::visit_results(const Statement& statement) {
    for (const Value result : statement.results) {
        is_blended_[result] = is_blended_[result] || escapes_divergent_scope(result);
        if (!varies_[result] && (is_blended_[result] || gives_varying_results(statement))) {
            varies_[result] = changed_ = true;
        }
    }
}

}  // namespace polyglaze::ir
