#pragma once

#include <vector>

#include "compiler/backends/llvm/memory/gathers.hpp"

namespace polyglaze::compiler::llvm {

/// Gathers on x86 by loading a *segment* of memory for each register of indices, and permuting it.
/// That works if the indices lie between those of the register's first and last lanes, and close
/// together. The elements must have at most four bytes.
class Segments {
public:
    /// Writes the code that finds the segments. Apart from the sums with the gather's offset, it is
    /// invariant in a loop over taps.
    Segments(Function& out, const Gather& gather);

    /// Writes the test of whether `fetch` may run.
    Operand hold_runs();

    /// Returns the words of the first array's runs, then those of the next.
    Operands fetch();

private:
    struct Segment {
        Operand first;  ///< The least index, with the offset.
        Operand bytes;  ///< How far each lane's run lies behind that.
        Operand words;  ///< The same in whole words.
    };

    void permute_register(const Operand& first_word);
    Operand aligned_word(std::size_t array, std::size_t segment, std::uint32_t word);
    const Variable& found(std::size_t array, std::size_t segment, std::uint32_t word) const;

    Function& out_;
    const Gather& gather_;
    std::uint32_t size_ = gather_.element_bytes();
    std::uint32_t width_ = out_.register_lanes(Scalar::i32);

    // The words of a segment that a run can touch. They are one more if it can straddle two.
    std::uint32_t touched_words_ = (gather_.run_bytes() + (4 - size_) + 3) / 4;

    std::vector<Segment> segments_;
    Operand longest_span_ = int32(0);
    Operand is_within_ = constant({Scalar::boolean}, 1);
    std::vector<Variable> found_;
};

}  // namespace polyglaze::compiler::llvm
