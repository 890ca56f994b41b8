#pragma once

#include <map>
#include <optional>

#include "compiler/backends/llvm/function.hpp"
#include "compiler/backends/llvm/layout.hpp"

namespace polyglaze::compiler::llvm {

// The parameters of a kernel. See hal/cpu_kernel.hpp.
inline const Pointer buffers_parameter{"%buffers"};
inline const Pointer words_parameter{"%words"};
inline const Pointer scratch_parameter{"%scratch"};
inline const Pointer interrupted_flag{"%interrupted"};  // Of `hal::CpuGroups`.

/// An array of the IR, as a function addresses it.
struct ArrayMemory {
    const ir::Array* array;
    Scalar element;  ///< The stored type.
    Pointer start;

    /// A buffer's size, as an `i64`. Other arrays may be read a little beyond their end.
    std::optional<Operand> bytes = {};
    /// See `ir::Array::prefetch_slot`. It is a signed `i32`.
    std::optional<Operand> prefetch_distance = {};

    /// The address of an element. `index` is an unsigned `i32`.
    Pointer at(Function& out, const Operand& index) const {
        return out.offset(start, element, out.resize(index, Scalar::i64));
    }
};

/// Finds the arrays for one function, each when it is first used.
class Arrays {
public:
    Arrays(Function& out, const ir::Program& program, const Layout& layout)
        : out_(out), program_(program), layout_(layout) {}

    /// `frame` is that of the current invocation.
    ArrayMemory memory_of(std::uint32_t array, const Pointer& frame);

    /// The offset in scratch memory that follows that many of the dynamic arrays, as an `i64`.
    Operand after_dynamic_arrays(std::size_t count);

private:
    ArrayMemory locate(std::uint32_t index);
    Pointer define_constant(std::uint32_t index);

    Function& out_;
    const ir::Program& program_;
    const Layout& layout_;
    std::map<std::uint32_t, ArrayMemory> located_;
    Operands dynamic_offsets_{int64(static_cast<std::int64_t>(layout_.dynamic_offset()))};
};

}  // namespace polyglaze::compiler::llvm
