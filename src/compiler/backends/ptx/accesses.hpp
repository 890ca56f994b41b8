#pragma once

#include "compiler/backends/ptx/arrays.hpp"
#include "compiler/backends/ptx/function.hpp"
#include "compiler/ir/def_use.hpp"
#include "compiler/passes/narrow/byte_origins.hpp"

namespace polyglaze::compiler::ptx {

/// Writes the instructions for loads, stores and atomic operations.
class Accesses {
public:
    Accesses(const ir::Program& program, const hal::CodeTarget& target, const ir::DefUse& def_use,
             const Arrays& arrays, Function& out)
        : program_(program),
          architecture_(target.version),
          def_use_(def_use),
          origins_(program),
          arrays_(arrays),
          out_(out) {}

    void load(const ir::Statement& statement);
    void store(const ir::Statement& statement);
    void atomic(const ir::Statement& statement);

private:
    /// A register or a name, and a constant to add.
    struct Address {
        std::string base;
        std::int64_t offset = 0;

        /// The operand for the address that is `bytes` further on.
        Operand plus(std::uint64_t bytes) const;
    };

    Operand load_id(const ir::Statement& statement);
    const Operand& element_in_register(const ir::Statement& access) const;
    Address address_of(const ir::Statement& access, std::size_t count);
    const ir::Statement* computed_by(ir::Op op, ir::Value value) const;
    std::optional<Address> lookup_address(const Placement& array, ir::Value index,
                                          std::uint64_t run_bytes);
    Address global_address(const Placement& array, const Operand& index, std::uint64_t run_bytes);
    void transfer(const ir::Statement& access, const Operands& run);
    std::string opcode_of(const ir::Statement& access, std::size_t count) const;

    const ir::Program& program_;
    int architecture_;
    const ir::DefUse& def_use_;
    ir::ByteOrigins origins_;
    const Arrays& arrays_;
    Function& out_;
};

}  // namespace polyglaze::compiler::ptx
