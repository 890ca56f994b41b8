#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/program.hpp"

// The body of a PTX function while it is written: its registers and its instructions.

namespace polyglaze::compiler::ptx {

/// A register or a literal. A boolean is held in a predicate. An 8- or 16-bit integer is held in a
/// 32-bit register, extended with zeros.
struct Operand {
    std::string text;
    ir::Scalar type = ir::Scalar::i32;
    std::optional<ir::Bits> constant = {};
};

using Operands = std::vector<Operand>;

/// The suffix for an instruction on the whole register that holds a type, such as "f32" or "pred".
/// `integer_kind` is 'u', 's' or 'b': unsigned, signed or untyped bits.
std::string register_type(ir::Scalar type, char integer_kind = 'u');

/// Likewise for the type's own size, as in memory. A boolean takes a byte.
std::string exact_type(ir::Scalar type, char integer_kind = 'u');

/// The literal is exact, and does not depend on the locale.
Operand literal(ir::Scalar type, ir::Bits bits);

inline Operand word(std::uint64_t number) {
    return literal(ir::Scalar::i32, ir::truncate(ir::Scalar::i32, number));
}

/// Several operands in braces, as one.
Operand vector_of(const Operands& elements);

class Function {
public:
    explicit Function(const ir::Program& program)
        : program_(program), registers_(program.values.size()) {}

    /// The register that holds a value of the program, or a constant's literal.
    Operand operand(ir::Value value);
    Operands operands(const ir::Values& values);

    Operand new_register(ir::Scalar type);

    /// Moves a literal into a register, for an instruction that takes no literal.
    Operand in_register(const Operand& source);

    /// Appends an instruction. Its destination, if it has one, is the first operand.
    void emit(std::string_view opcode, const Operands& operands = {});

    /// Appends an instruction that sets a new register, and returns that register.
    Operand compute(ir::Scalar type, std::string_view opcode, Operands sources);

    void move(const Operand& destination, const Operand& source);
    Operand select(const Operand& condition, const Operand& if_true, const Operand& if_false);

    /// Sets a value of the program. The value may take over the register of `result`, which must
    /// therefore be a new one.
    void define(ir::Value value, const Operand& result);

    std::string new_label();
    void place_label(std::string_view label);

    /// Notes that an instruction needs this version of PTX, such as 60 for 6.0, and this
    /// architecture, such as 70 for sm_70.
    void require(int version, int architecture);

    /// The directives that start a module. They name the oldest version and architecture that have
    /// all instructions, so that old drivers take the code and any later GPU can run it.
    std::string module_header() const;

    /// The declarations of the registers, and the instructions.
    std::string body() const;

private:
    const ir::Program& program_;
    std::vector<std::string> registers_;            // For each value, once it has one.
    std::array<std::size_t, 3> register_counts_{};  // Of predicates, words and double words.
    std::size_t label_count_ = 0;
    int version_ = 40;
    int architecture_ = 50;
    std::string instructions_;
};

}  // namespace polyglaze::compiler::ptx
