#pragma once

#include "image/codegen/windows/band.hpp"

// The windows along the rows, for `sliding_bands`. A work group's pixels are *cells* of one long
// row in shared memory. Outside this class an invocation has every n-th cell, where n is the
// group's size, so that loads and stores of pixels coalesce. Inside it has a band of adjacent ones.

namespace polyglaze::image::codegen {

class RowWindows {
public:
    /// Declares the shared memory.
    explicit RowWindows(const WindowBuilder& window);

    /// Takes an invocation's cells, and gives the windows that start at them, joined. Those that
    /// would pass the last whole band have no meaning. All invocations must call it.
    Band join_windows(const Band& cells) const;

private:
    Band join_some_channels(const Band& cells) const;
    Number index_of(Number cell) const;
    Number index_of_own(std::int64_t i) const;
    Band load_band(Number offset, std::int64_t count) const;
    Numbers join_middle() const;

    const WindowBuilder& window_;
    PassBuilder& builder_;
    WindowInBands shape_;
    std::int64_t bands_;     // One for each invocation.
    std::int64_t channels_;  // Of a cell.
    std::int64_t stride_;    // Between the indices of adjacent cells of a band.
    Number band_;            // The one whose windows this invocation finds.

    ir::ArrayRef cells_;
    ir::ArrayRef totals_;  // Each band, joined.
    ir::ArrayRef heads_;   // Each band's first `shape_.remainder` cells, joined.
};

}  // namespace polyglaze::image::codegen
