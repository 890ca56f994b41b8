#include "compiler/ir/def_use.hpp"

#include <algorithm>

namespace polyglaze::ir {

DefUse::DefUse(const Program& program) : entries_(program.values.size()) {
    visit(program.body);
}

void DefUse::visit(const Statements& statements) {
    if (statements.empty()) {
        return;
    }
    const std::size_t first = count_ + 1;
    for (const Statement& statement : statements) {
        ++count_;
        for (const Value operand : statement.operands) {
            Span& reads = entries_[operand].reads;
            reads = {std::min(reads.first, count_), count_};
            ++entries_[operand].uses;
        }
        for (const Value result : statement.results) {
            entries_[result].definition = &statement;
            ++entries_[result].definitions;
            entries_[result].is_read_earlier = entries_[result].uses > 0;
        }
        visit(statement.body);
        visit(statement.otherwise);
    }
    spans_[&statements] = {first, count_};
}

bool DefUse::is_read_outside(Value value, const Statements& statements) const {
    const Span& reads = entries_[value].reads;
    const Span& span = spans_.at(&statements);
    return reads.first < span.first || reads.last > span.last;
}

}  // namespace polyglaze::ir
