#pragma once

#include "compiler/passes/narrow/byte_dependence.hpp"

// Rewrites a program to use tables of bytes, once those have been chosen for a CPU or for a GPU.

namespace polyglaze::ir {

inline constexpr std::uint32_t byte_table_length = 256;

struct TablePlan {
    /// The statements that become lookups. Each has the one whose results fill its table, which is
    /// also among them.
    std::map<const Statement*, const Statement*> lookups;

    /// The statements that it takes to fill all the tables.
    ByteDependence::Slice slices;

    /// Whether the work group's invocations share the filling. If not, it is a parallel loop.
    bool is_filled_together = false;

    /// How many copies of each entry lie side by side. It is a power of two.
    std::uint32_t copies = 1;
};

/// A copy of the program that fills the tables, all in one loop, and then looks the values up.
Program with_tables(const Program& program, const ByteDependence& bytes, const TablePlan& plan);

}  // namespace polyglaze::ir
