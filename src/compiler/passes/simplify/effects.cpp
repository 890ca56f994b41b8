#include "compiler/passes/simplify/effects.hpp"

#include <algorithm>

namespace polyglaze::ir {
namespace {

bool intersect(const std::set<std::uint32_t>& a, const std::set<std::uint32_t>& b) {
    const auto& [smaller, larger] = a.size() < b.size() ? std::tie(a, b) : std::tie(b, a);
    return std::ranges::any_of(
        smaller, [&others = larger](std::uint32_t member) { return others.contains(member); });
}

bool may_overlap(const std::set<std::uint32_t>& a, const std::set<std::uint32_t>& b,
                 const Program& program) {
    const auto is_buffer = [&](std::uint32_t array) {
        return program.arrays[array].space == Space::buffer;
    };
    return intersect(a, b) ||
           (std::ranges::any_of(a, is_buffer) && std::ranges::any_of(b, is_buffer));
}

bool disturbs(const Effects& a, const Effects& b, const Program& program) {
    return !a.exits.empty() || a.synchronizes || intersect(a.set, b.read) ||
           intersect(a.set, b.set) || may_overlap(a.stored, b.loaded, program) ||
           may_overlap(a.stored, b.stored, program);
}

}  // namespace

void Effects::add(const Statement& statement) {
    using Kind = Statement::Kind;
    read.insert(statement.operands.begin(), statement.operands.end());
    set.insert(statement.results.begin(), statement.results.end());
    if (is_access(statement)) {
        (is_load(statement) ? loaded : stored).insert(statement.target);
    }
    synchronizes |= statement.kind == Kind::atomic || statement.kind == Kind::barrier ||
                    statement.kind == Kind::fence || statement.kind == Kind::subgroup;
    for (const Statements* list : {&statement.body, &statement.otherwise}) {
        for (const Statement& nested : *list) {
            add(nested);
        }
    }
    if (statement.kind == Kind::jump) {
        exits.insert(statement.target);
    } else if (has_label(statement)) {
        exits.erase(statement.target);
    }
}

bool Effects::commutes_with(const Effects& other, const Program& program) const {
    return !disturbs(*this, other, program) && !disturbs(other, *this, program);
}

}  // namespace polyglaze::ir
