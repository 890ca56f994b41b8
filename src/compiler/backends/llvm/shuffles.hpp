#pragma once

#include <functional>

#include "compiler/backends/llvm/function.hpp"

// Rearranges the lanes of vectors in ways that are known when the code is written.

namespace polyglaze::compiler::llvm {

/// A vector whose lane k is lane `source_of(k)` of `from`.
Operand shuffle(Function& out, const Operand& from, std::uint32_t lanes,
                const std::function<std::uint32_t(std::uint32_t)>& source_of);

/// Like `shuffle`, where the lanes of `second` follow those of `first`.
Operand shuffle_pair(Function& out, const Operand& first, const Operand& second,
                     std::uint32_t lanes,
                     const std::function<std::uint32_t(std::uint32_t)>& source_of);

/// Consecutive lanes. Those beyond the end repeat the last one.
Operand slice(Function& out, const Operand& from, std::uint32_t first, std::uint32_t lanes);

/// Cuts a vector into parts of that many lanes, of which the last is filled up as by `slice`.
Operands split(Function& out, const Operand& from, std::uint32_t lanes);

/// Joins vectors of one type, and keeps the first `lanes` lanes.
Operand concatenate(Function& out, Operands parts, std::uint32_t lanes);

/// Applies an instruction that takes exactly `lanes` lanes to a scalar or a vector of any width.
Operand for_each_register(Function& out, const Operand& from, std::uint32_t lanes,
                          const std::function<Operand(const Operand&)>& instruction);

/// From a vector for each member of a run, to the runs one after another; and back.
Operand interleave(Function& out, const Operands& members);
Operands deinterleave(Function& out, const Operand& runs, std::uint32_t run_length);

/// Whether any lane of a mask is true; and whether all are.
Operand any_lane(Function& out, const Operand& mask);
Operand all_lanes(Function& out, const Operand& mask);

/// The first 32 lanes of a mask as the bits of a word.
Operand lane_bits(Function& out, const Operand& mask);

/// Moves the lanes up by `distance`, and puts `fill` in the places that they leave.
Operand shift_lanes(Function& out, const Operand& from, const Operand& fill,
                    std::uint32_t distance);

}  // namespace polyglaze::compiler::llvm
