#pragma once

#include <vector>

#include "compiler/backends/llvm/arrays.hpp"
#include "compiler/backends/llvm/memory/gather_analysis.hpp"

namespace polyglaze::compiler::llvm {

/// The one or two words that an earlier gather fetched for each lane. A later one that finds its
/// runs among them needs no access to memory.
struct RecentFetch {
    /// Declares one that holds nothing yet.
    static RecentFetch empty(Function& out, std::uint32_t lanes, std::uint32_t word_count,
                             bool has_fixed_indices);

    std::uint32_t bytes() const { return 4 * static_cast<std::uint32_t>(words.size()); }

    Variable is_valid;
    Variable position;  ///< The indices with the offset; only the offset if the indices are fixed.
    std::vector<Variable> words;
};

/// Loads of a run for each lane, from one or more arrays of one type at the same indices.
struct Gather {
    std::vector<ArrayMemory> arrays;
    Operand indices;
    Operand offset;  ///< A scalar that is added to all indices.
    std::uint32_t run_length = 1;
    GatherPattern pattern = GatherPattern::scattered;

    /// If set, it is tried first, and is replaced by any new fetch.
    const RecentFetch* recent = nullptr;

    std::uint32_t element_bytes() const { return ir::size_of(arrays[0].element); }
    std::uint32_t run_bytes() const { return element_bytes() * run_length; }
    std::uint32_t run_words() const { return (run_bytes() + 3) / 4; }

    /// Writes a test of whether all the arrays have that many bytes from each index of `at` on.
    Operand can_read(Function& out, const Operand& at, std::uint32_t bytes) const;
};

/// Prefetches a few rows above and below a gather from an image, since no CPU foresees a walk at a
/// slant, and a gather instruction waits for each miss. `stride` counts a row's elements.
void prefetch_rows(Function& out, const Gather& gather, const Operand& stride);

/// Gathers from one array where the lanes' runs start `spacing` elements apart, from the offset on.
/// It loads the gaps too, unless the last one lies beyond the array.
Operands write_spaced_gather(Function& out, Gather gather, std::uint32_t spacing, Type member);

/// Returns a vector for each member of the first array's run, then those of the next array.
Operands write_gather(Function& out, const Gather& gather);

}  // namespace polyglaze::compiler::llvm
