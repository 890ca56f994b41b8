#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/backends/ptx/function.hpp"
#include "compiler/backends/writing.hpp"
#include "hal/code_format.hpp"

// Where each array of a program lives on the GPU, and the declarations that say so.

namespace polyglaze::compiler::ptx {

/// One of PTX's state spaces.
enum class StateSpace : std::uint8_t { reg, param, global, shared, local };

/// Where one array lives.
struct Placement {
    StateSpace space = StateSpace::global;
    Operand base = {};          ///< The register that holds its address.
    std::string symbol = {};    ///< For `param`: the name, which needs no register.
    std::uint64_t offset = 0;   ///< In bytes from that address.
    bool is_read_only = false;  ///< Whether nothing writes it while the kernel runs.
    Operands elements = {};     ///< For `reg`: a register for each element.
};

class Arrays {
public:
    /// Places the arrays that the program uses, and appends the instructions that get their
    /// addresses.
    Arrays(const ir::Program& program, const hal::CodeTarget& target, Function& out);

    const Placement& placement(std::uint32_t array) const { return placements_.at(array); }
    const KernelInterface& kernel_interface() const { return kernel_interface_; }

    /// The declarations that go before the kernel, in its signature, and at the top of its body.
    const std::string& module_variables() const { return module_variables_; }
    const std::vector<std::string>& parameters() const { return parameters_; }
    const std::string& kernel_variables() const { return kernel_variables_; }

private:
    Operand add_pointer(const std::string& name);
    Placement place_buffer(std::uint32_t index, const Usage::ArrayUse& use);
    Placement place_constants(std::uint32_t index);
    Placement place_in_registers(const ir::Array& array);
    Placement place_in_memory(std::uint32_t index, const Usage::ArrayUse& use, StateSpace space);
    void place_uniforms(const Usage& usage, std::uint64_t argument_bytes);

    const ir::Program& program_;
    Function& out_;
    std::map<std::uint32_t, Placement> placements_;
    KernelInterface kernel_interface_;
    std::string module_variables_;
    std::vector<std::string> parameters_;
    std::string kernel_variables_;
};

std::string_view name_of(StateSpace space);

/// The bytes that an element of the array takes in memory. A uniform's is a word, even a boolean.
std::uint64_t element_bytes(const ir::Array& array);

}  // namespace polyglaze::compiler::ptx
