#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// A module of PTX, parsed for the interpreter. The interpreter follows NVIDIA's "Parallel Thread
// Execution ISA", and shares nothing with the compiler whose output it checks.

namespace polyglaze::test::ptx {

class Warp;

/// An index into a warp's registers. Literals and special registers have one too.
using Register = std::uint32_t;

/// A set of a warp's lanes, one bit for each.
using Lanes = std::uint32_t;

/// What an instruction does to the active lanes of a warp.
using Operation = std::function<void(Warp&, Lanes)>;

/// The text is not PTX, or uses something that the interpreter lacks.
class SyntaxError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Instruction {
    enum class Kind : std::uint8_t { operation, branch, barrier, exit };

    Kind kind = Kind::operation;
    Operation operation;
    std::size_t target = 0;  ///< For a branch: the index of an instruction.
    std::optional<Register> guard;
    bool is_guard_negated = false;
    int line = 0;
};

/// The special registers, which come first. Each of the first four has an x, a y and a z.
inline constexpr std::array<std::string_view, 4> vector_registers{"%tid", "%ntid", "%ctaid",
                                                                  "%nctaid"};
inline constexpr Register lane_register = 3 * vector_registers.size();
inline constexpr Register warp_register = lane_register + 1;

struct Kernel {
    struct Parameter {
        std::size_t offset = 0;
        std::size_t bytes = 0;
    };

    /// A register that holds a literal, or the address of a variable.
    struct Constant {
        Register place = 0;
        std::uint64_t bits = 0;
        bool is_in_module = false;  ///< Whether it counts from the module's variables.
    };

    std::vector<Parameter> parameters;
    std::size_t parameter_bytes = 0;
    std::size_t shared_bytes = 0;  ///< Without the dynamic part, which follows.
    std::size_t local_bytes = 0;
    std::optional<std::array<unsigned, 3>> required_block;
    Register register_count = warp_register + 1;
    std::vector<Constant> constants;
    std::vector<Instruction> instructions;
};

struct Module {
    int architecture = 0;              ///< As in `.target sm_50`.
    std::vector<std::byte> variables;  ///< The first contents of those in global memory.
    std::map<std::string, Kernel, std::less<>> kernels;
};

/// Raises `SyntaxError`, whose message has the line's number.
Module parse(std::string_view text);

}  // namespace polyglaze::test::ptx
