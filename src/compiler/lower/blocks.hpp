#pragma once

#include "compiler/frontend/spirv/layout.hpp"
#include "compiler/lower/bindings.hpp"

namespace polyglaze::compiler {

/// A word that an atomic operation works on.
struct AtomicPlace {
    std::uint32_t array = 0;
    ir::Value index = 0;
    ir::Value is_inside = 0;
};

/// Lowers pointers into a user's storage and uniform blocks.
///
/// No access leaves its buffer. An index into an array of fixed size is clamped. Past the end of
/// an unsized one a load gives some word of the buffer, and a store does nothing.
class Blocks {
public:
    Blocks(Context& context, Bindings& bindings) : context_(context), bindings_(bindings) {}

    /// Whether the pointer is one for the functions below.
    bool owns(spirv::Id pointer);

    void access_chain(const spirv::Instruction& instruction);
    ir::Values load(spirv::Id pointer);
    void store(spirv::Id pointer, const ir::Values& scalars);
    AtomicPlace atomic_place(spirv::Id pointer);
    ir::Value array_length(spirv::Id pointer, std::uint32_t member);

private:
    struct Term {
        Number index;
        std::uint64_t stride;
    };

    struct Pointer {
        std::uint32_t resource = 0;
        spirv::Placed placed;
        std::vector<Term> terms;  // What the offset lacks: the indices that are not constant.
        bool is_unbounded = false;
    };

    /// Neighboring words that move in one aligned access.
    struct Run {
        std::uint64_t first_word = 0;
        std::uint32_t count = 1;
    };

    Number number(ir::Value value) const { return {context_.builder, value}; }
    void descend(Pointer& pointer, ir::Value part);
    static std::vector<Run> runs_of(const Pointer& pointer);
    Number index_of(const Pointer& pointer, const Run& run) const;
    Number runs_in_buffer(const Pointer& pointer, const Run& run);
    ir::Value with_offset(const Pointer& pointer, const Run& run, Number index);
    ir::Values load_run(const Pointer& pointer, const Run& run);

    Context& context_;
    Bindings& bindings_;
    std::map<spirv::Id, Pointer> pointers_;
};

}  // namespace polyglaze::compiler
