#pragma once

#include "compiler/frontend/spirv/layout.hpp"
#include "compiler/lower/bindings.hpp"

namespace polyglaze::compiler {

/// The element that an atomic operation works on.
struct AtomicAddress {
    std::uint32_t array = 0;
    ir::Value index = 0;
    ir::Value is_in_bounds = 0;  ///< If not, the operation is skipped.
};

/// Lowers accesses to the storage blocks and uniform blocks of a user's kernel.
///
/// No access leaves its buffer. An index into an array of fixed size is clamped. Past the end of
/// an unsized one a load gives some element of the buffer, and a store does nothing.
class InterfaceBlocks {
public:
    InterfaceBlocks(Context& context, Bindings& bindings)
        : context_(context), bindings_(bindings) {}

    /// Whether the pointer leads into such a block. The functions below take only those.
    bool owns(spirv::Id pointer);

    void access_chain(const spirv::Instruction& instruction);
    ir::Values load(spirv::Id pointer);
    void store(spirv::Id pointer, const ir::Values& scalars);
    AtomicAddress atomic_address(spirv::Id pointer);
    ir::Value array_length(spirv::Id pointer, std::uint32_t member);

private:
    /// An index that is known only at run time, and the bytes that each of its steps covers.
    struct Term {
        Number index;
        std::uint64_t stride;
    };

    struct Pointer {
        std::uint32_t resource = 0;
        spirv::ObjectLayout layout;
        std::vector<Term> terms;    // To be added to the layout's constant offset.
        bool is_unbounded = false;  // Whether it points into an unsized array.
    };

    /// Neighboring elements that move in one aligned access.
    struct Run {
        std::uint64_t offset = 0;  // In bytes.
        ir::Scalar element = ir::Scalar::i32;
        std::uint32_t count = 1;

        std::uint64_t bytes() const { return count * ir::size_of(element); }
    };

    Number number(ir::Value value) const { return {context_.builder, value}; }
    void descend(Pointer& pointer, ir::Value part);
    static std::vector<Run> runs_of(const Pointer& pointer);
    Number index_of(const Pointer& pointer, const Run& run) const;
    Number in_runs(const Pointer& pointer, const Run& run, std::uint32_t word);
    Number runs_in_buffer(const Pointer& pointer, const Run& run);
    ir::Value with_offset(const Pointer& pointer, const Run& run, Number index);
    Numbers load_by_value(const Pointer& pointer, const Run& run);
    Numbers load_run(const Pointer& pointer, const Run& run);

    Context& context_;
    Bindings& bindings_;
    std::map<spirv::Id, Pointer> pointers_;
};

}  // namespace polyglaze::compiler
