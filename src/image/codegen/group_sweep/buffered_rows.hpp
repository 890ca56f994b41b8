#pragma once

#include <optional>
#include <span>
#include <vector>

#include "image/codegen/pass_builder.hpp"

// Code that keeps the latest rows of a sweep's loop on a GPU, in shared memory or in registers.
// Columns count from the left of the block, and rows from the top of the loop's latest block, so
// earlier rows are negative.

namespace polyglaze::image::codegen {

/// The rows that have been computed and lie inside the image. The first and the last stand for all
/// rows beyond them.
struct ValidRows {
    Number first;
    Number last;
};

/// A pixel of an invocation's run, or one near it.
struct Cell {
    Vec2 run;  ///< The run's first pixel.

    /// It is a constant once the code has been unrolled and coarsened. Kept apart from `run`, it
    /// shows which pixels of the run read the same cell.
    Vec2 offset;
};

/// A ring of rows in shared memory.
class SharedRows {
public:
    /// Declares the memory for all loops that have such rows. `samples` says how many each has for
    /// a pixel.
    static std::vector<std::optional<SharedRows>> declare(PassBuilder& builder,
                                                          const PassKernel& kernel,
                                                          std::span<const std::size_t> samples);

    /// `rows_before` is the number of rows that the loop computed in earlier steps. There may be
    /// fewer samples than were declared.
    void store(const Cell& cell, Number rows_before, Numbers samples) const;
    Numbers load(const Cell& cell, Number rows_before, const ValidRows& valid,
                 std::size_t count) const;

private:
    /// An *element* of the array holds several samples of one cell, which move in one access.
    struct Memory {
        ir::ArrayRef array;
        std::size_t samples_in_element = 1;
        std::int64_t first_element = 0;
    };

    SharedRows(const Memory& memory, const LoopLayout& loop, const PassKernel::Blocks& blocks);

    Number index_of(const Cell& cell, Number row, Number rows_before, std::size_t sample) const;

    Memory memory_;
    std::int64_t rows_;
    std::int64_t history_;
    std::int64_t margin_;
    std::int64_t stride_;
};

/// The latest rows of one column, in the registers of an invocation.
class RegisterWindow {
public:
    RegisterWindow(PassBuilder& builder, std::size_t samples, std::int64_t history,
                   std::int64_t block_rows);

    /// Each pixel of the run adds its own row of the latest block.
    void add(Number row, const Numbers& samples) const;

    /// Replaces the rows that are not valid.
    void repeat_edges(const ValidRows& valid) const;

    /// Makes room for the next block.
    void shift() const;

    Numbers load(Number row) const;

private:
    PassBuilder* builder_;
    std::int64_t history_;
    std::int64_t block_rows_;
    std::vector<ir::ArrayRef> arrays_;  // For each sample.
};

}  // namespace polyglaze::image::codegen
