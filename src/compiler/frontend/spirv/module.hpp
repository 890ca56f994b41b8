#pragma once

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/spirv/words.hpp"

namespace polyglaze::spirv {

using Id = std::uint32_t;

struct Instruction {
    spv::Op op = spv::OpNop;
    Id type = 0;    ///< 0 if the instruction has none.
    Id result = 0;  ///< 0 if the instruction has none.
    Words operands;

    /// The literal string that starts at an operand.
    std::string text(std::size_t operand) const;
};

/// A SPIR-V binary, cut into instructions so that it can be read and edited.
struct Module {
    explicit Module(const Words& binary);

    Words binary() const;

    Id new_id() { return header.at(3)++; }

    /// The id of the function that is the first entry point.
    Id entry_point() const;

    /// Inserts instructions before the code of that function.
    void prepend_to_entry_point(const std::vector<Instruction>& code);

    Words header;
    std::vector<Instruction> instructions;
};

/// The name of an opcode, such as "OpAtomicIAdd".
std::string op_name(spv::Op op);

/// glslang names a function with its signature, as in "mainPixel(vi2;". Returns the bare name.
inline std::string_view without_signature(std::string_view name) {
    return name.substr(0, name.find('('));
}

}  // namespace polyglaze::spirv
