#pragma once

#include <limits>
#include <unordered_map>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Def-use analysis: where a program sets and reads each value. It points into the program, which
/// must not change while the analysis is in use.
class DefUse {
public:
    explicit DefUse(const Program& program);

    /// The statement that sets a value. Null for a constant, and for a variable that several
    /// statements set.
    const Statement* definition(Value value) const {
        return entries_[value].definitions == 1 ? entries_[value].definition : nullptr;
    }

    // These three stay usable while a pass rewrites the program. They describe it as it was.
    std::size_t definition_count(Value value) const { return entry_of(value).definitions; }
    std::size_t use_count(Value value) const { return entry_of(value).uses; }

    /// Whether several statements set the value, or it is read before the one that does.
    bool is_variable(Value value) const {
        return entry_of(value).definitions > 1 || entry_of(value).is_read_earlier;
    }

    /// Whether any statement outside a list, which must not be empty, reads the value.
    bool is_read_outside(Value value, const Statements& statements) const;

private:
    /// A range of statements, which are numbered in program order.
    struct Span {
        std::size_t first = std::numeric_limits<std::size_t>::max();
        std::size_t last = 0;
    };

    struct Entry {
        const Statement* definition = nullptr;
        std::size_t definitions = 0;
        std::size_t uses = 0;
        bool is_read_earlier = false;
        Span reads;
    };

    Entry entry_of(Value value) const {
        return value < entries_.size() ? entries_[value] : Entry{};
    }

    void visit(const Statements& statements);

    std::vector<Entry> entries_;
    std::unordered_map<const Statements*, Span> spans_;
    std::size_t count_ = 0;
};

}  // namespace polyglaze::ir
