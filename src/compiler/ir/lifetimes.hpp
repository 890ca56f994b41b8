#pragma once

#include <limits>
#include <unordered_map>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Where a program sets and reads each value. It refers to the program's statements.
class Lifetimes {
public:
    explicit Lifetimes(const Program& program);

    /// Null for a constant, and for a variable that several statements set.
    const Statement* definition(Value value) const {
        return entries_[value].definitions == 1 ? entries_[value].definition : nullptr;
    }

    /// `statements` must not be empty.
    bool is_read_outside(Value value, const Statements& statements) const;

private:
    /// Statements are numbered in the order of the text.
    struct Span {
        std::size_t first = std::numeric_limits<std::size_t>::max();
        std::size_t last = 0;
    };

    struct Entry {
        const Statement* definition = nullptr;
        std::size_t definitions = 0;
        Span reads;
    };

    void visit(const Statements& statements);

    std::vector<Entry> entries_;
    std::unordered_map<const Statements*, Span> spans_;
    std::size_t count_ = 0;
};

}  // namespace polyglaze::ir
