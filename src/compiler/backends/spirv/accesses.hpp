#pragma once

#include "compiler/backends/spirv/arithmetic.hpp"
#include "compiler/backends/spirv/arrays.hpp"

namespace polyglaze::compiler {

/// Writes loads, stores and atomic operations. `array` is an index into the program's arrays, and
/// `operands` are those of the statement, starting with the index.
class SpirvAccesses {
public:
    SpirvAccesses(SpirvBuilder& builder, SpirvArithmetic& arithmetic, const ir::Program& program,
                  const SpirvArrays& arrays)
        : builder_(builder), arithmetic_(arithmetic), program_(program), arrays_(arrays) {}

    /// Finds the invocation's texel, which must be done before a draw accesses anything. Returns
    /// whether the texel lies within the viewport.
    SpirvValue locate_texel();

    SpirvValues load(std::uint32_t array, const SpirvValues& operands, std::size_t count);
    void store(std::uint32_t array, const SpirvValues& operands);
    SpirvValue atomic(ir::Op op, std::uint32_t array, const SpirvValues& operands);

private:
    /// Where a narrow scalar lies in a buffer that is declared as words.
    struct PartOfWord {
        spirv::Id word = 0;  // A pointer.
        SpirvValue shift;
        ir::Bits mask = 0;  // Before the shift.
    };

    SpirvValue scalar_index(const SpirvValue& run, std::size_t count, std::uint64_t which);
    spirv::Id element_pointer(const SpirvArray& array, const SpirvValue& index, std::size_t count);
    spirv::Id scalar_pointer(const SpirvArray& array, const SpirvValue& index);
    PartOfWord part_of_word(const SpirvArray& array, ir::Scalar type, const SpirvValue& index);

    SpirvValue load_scalar(const SpirvArray& array, const SpirvValue& index);
    SpirvValues load_run(const SpirvArray& array, ir::Scalar type, const SpirvValue& index,
                         std::size_t count);
    SpirvValue load_part(const PartOfWord& part, ir::Scalar type);
    SpirvValue load_uniform(const SpirvArray& array, ir::Scalar type, const SpirvValue& index);
    SpirvValue component(spirv::Id vector, ir::Scalar type, const SpirvValue& index);
    spirv::Id fragment_position();
    spirv::Id load_image(const SpirvArray& image);

    void store_run(const SpirvArray& array, ir::Scalar type, const SpirvValue& index,
                   SpirvValues scalars);
    void store_part(const PartOfWord& part, const SpirvValue& value);
    SpirvValue apply_atomic(spv::Op op, spirv::Id pointer, spv::Scope scope,
                            const SpirvValues& operands);

    SpirvBuilder& builder_;
    SpirvArithmetic& arithmetic_;
    const ir::Program& program_;
    const SpirvArrays& arrays_;
    SpirvValues texel_;  // The x and y that a draw writes to.
};

}  // namespace polyglaze::compiler
