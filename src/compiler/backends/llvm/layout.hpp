#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/backends/llvm/operand.hpp"

namespace polyglaze::compiler::llvm {

// Gathers load whole registers, so they read beyond the end of an array: this many bytes beyond a
// constant or a uniform, and this many beyond one in scratch memory.
inline constexpr std::uint64_t array_slack = 128;
inline constexpr std::uint64_t scratch_slack = 1024;

/// Where a value of the IR is kept.
enum class Storage : std::uint8_t {
    ssa,       ///< It is a value of LLVM: one statement sets it, before all that read it.
    variable,  ///< It is a `Variable`.
    frame,     ///< It lives across a barrier, and so lies in the invocation's frame.
};

/// Where a program's values and arrays lie.
///
/// Scratch memory holds the static shared arrays, the *frames*, and then the dynamic arrays. A
/// frame has an invocation's local arrays and the values that it keeps across barriers. Without
/// barriers, one invocation ends before the next starts, so all use the same frame.
class Layout {
public:
    /// With barriers, the word at this offset of a frame says where the invocation resumes.
    static constexpr std::uint64_t resume_offset = 0;

    explicit Layout(const ir::Program& program);

    const KernelInterface& kernel_interface() const { return kernel_interface_; }

    /// Whether a work group has several invocations, which wait for each other.
    bool has_barriers() const { return has_barriers_; }

    Storage storage(ir::Value value) const { return storage_[value]; }
    std::uint64_t frame_offset(ir::Value value) const { return frame_offsets_.at(value); }

    /// For a buffer, the number of its argument. For a uniform, and for a dynamic array's length,
    /// the byte offset in the words. For a local array, that in the frame, and for a static shared
    /// array, that in scratch memory.
    std::uint64_t position(std::uint32_t array) const { return positions_.at(array); }

    /// For a buffer that has a `prefetch_slot`: the byte offset of that word in the words.
    std::uint64_t prefetch_position(std::uint32_t array) const {
        return prefetch_positions_.at(array);
    }

    const std::vector<std::uint32_t>& dynamic_arrays() const { return dynamic_arrays_; }
    std::uint64_t word_bytes() const;
    std::uint64_t frames_offset() const { return shared_bytes_; }
    std::uint64_t frame_bytes() const { return frame_bytes_; }
    /// A load may also start a little before a dynamic array.
    std::uint64_t dynamic_offset() const {
        return std::max<std::uint64_t>(shared_bytes_ + frame_count_ * frame_bytes_, array_slack);
    }

private:
    void place_arrays(const ir::Program& program);
    std::uint64_t add_buffer(const ir::Array& array, bool is_written);
    std::uint64_t add_words(const ir::Array& array);

    KernelInterface kernel_interface_;
    bool has_barriers_ = false;
    std::vector<Storage> storage_;
    std::map<ir::Value, std::uint64_t> frame_offsets_;
    std::map<std::uint32_t, std::uint64_t> positions_;
    std::map<std::uint32_t, std::uint64_t> prefetch_positions_;
    std::vector<std::uint32_t> dynamic_arrays_;
    std::uint64_t shared_bytes_ = 0;
    std::uint64_t frame_bytes_ = 0;
    std::uint64_t frame_count_ = 1;
};

/// The type of an array's elements in memory, where a boolean is 0 or not 0.
Scalar stored_type(const ir::Array& array);

/// The type in which memory holds a value. A boolean becomes a word of all zeros or all ones.
Type stored_type(const ir::ValueInfo& value);

}  // namespace polyglaze::compiler::llvm
