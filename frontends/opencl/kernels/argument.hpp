#pragma once

#include <variant>

#include "kernels/kernel_function.hpp"
#include "memory/memory.hpp"

namespace polyglaze::icd {

/// A kernel does not keep its arguments alive.
struct MemoryArgument {
    std::weak_ptr<Memory> memory;
    std::optional<opencl::Window> window;
    runtime::Mode mode = runtime::Mode::read;
};

struct NullBuffer {};

/// `std::monostate` until it is set. A string holds the bytes of a value.
using Argument =
    std::variant<std::monostate, std::string, MemoryArgument, NullBuffer, Sampler, LocalMemory>;

/// Interprets the value that clSetKernelArg is given. Checking the size of a plain value is left to
/// the driver.
Argument read_argument(const Context& context, const KernelFunction& function, cl_uint index,
                       std::size_t size, const void* value);

}  // namespace polyglaze::icd
