#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/frontend/kernel/signature.hpp"
#include "compute/view.hpp"
#include "polyglaze/kernel_parameter.hpp"

// Checks a launch's arguments against a kernel's formal parameters, or *formals*.

namespace polyglaze::compute {

struct TextureValue {
    const View* texels = nullptr;
    Sampler sampler;
};

/// A named argument of a launch. It points into the caller's data, so it is valid only in the call.
struct Argument {
    std::string_view name;
    std::variant<const View*, Scalar, std::span<const double>, std::span<const std::byte>,
                 TextureValue, Sampler, LocalMemory>
        value;
};

/// Returns the index of the formal with that name or alias. Raises `invalid_argument` if none has.
std::size_t formal_named(std::string_view name, std::span<const compiler::Formal> formals);

/// For each formal, its argument or null.
using Matches = base::SmallVector<const Argument*, 16>;

/// Pairs the arguments with the formals by name, and checks that each is of the right kind.
Matches match(std::span<const Argument> arguments, std::span<const compiler::Formal> formals);

[[noreturn]] void fail_missing_argument(const KernelParameter& parameter);

/// The size of a scalar in bytes. A boolean takes 4, as in GLSL.
std::uint64_t size_of(ScalarType type);

/// Converts an argument's numbers to the parameter's type, and stores them in `block`. They go to
/// `offsets`, or if that is empty, side by side from the start of the block.
void store_numbers(const Argument& argument, const KernelParameter& parameter, std::byte* block,
                   std::span<const std::uint32_t> offsets = {});

}  // namespace polyglaze::compute
