#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/frontend/kernel/signature.hpp"
#include "compute/view.hpp"
#include "polyglaze/kernel_parameter.hpp"

// Checking a launch's arguments against a kernel's parameters.

namespace polyglaze::compute {

struct TextureValue {
    const View* texels = nullptr;
    Sampler sampler;
};

/// It borrows from the caller, for the length of the call.
struct Argument {
    std::string_view name;
    std::variant<const View*, Scalar, std::span<const double>, std::span<const std::byte>,
                 TextureValue, Sampler, LocalMemory>
        value;
};

/// Raises `invalid_argument` for a name that none has.
std::size_t formal_called(std::string_view name, std::span<const compiler::Formal> formals);

/// For each formal its argument, or null.
using Matches = base::SmallVector<const Argument*, 16>;

/// Each argument is of a kind that its formal takes.
Matches match(std::span<const Argument> arguments, std::span<const compiler::Formal> formals);

[[noreturn]] void fail_for_lack_of(const KernelParameter& parameter);

/// A boolean takes a word, as in GLSL.
std::uint64_t size_of(ScalarType type);

/// Stores a value's numbers in the parameter's type: at `offsets` in `block`, or if there are none,
/// side by side from its start.
void store_numbers(const Argument& argument, const KernelParameter& parameter, std::byte* block,
                   std::span<const std::uint32_t> offsets = {});

}  // namespace polyglaze::compute
