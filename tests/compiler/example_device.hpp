#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/backends/registry.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/lower/lower.hpp"
#include "compute/translate.hpp"

// Code for devices that are not present.

namespace polyglaze::test {

/// `name` is a target of `polyglaze compile`.
inline hal::Description example_device(std::string_view name) {
    const std::vector<compiler::ExampleDevice> devices = compiler::example_devices();
    return std::ranges::find(devices, name, &compiler::ExampleDevice::name)->description;
}

/// Takes a kernel in GLSL through the whole compiler.
inline compiler::KernelCode translate_glsl(const std::string& source,
                                           const hal::Description& device) {
    const compiler::KernelModule module = compiler::compile_kernel({source}, "test");
    compiler::Variant variant;
    variant.choices.resize(module.signature.resources.size());
    ir::Program program = compiler::lower_kernel(module.binary, module.signature, variant,
                                                 compute::subgroups_of(device));
    return compute::translate({std::move(program)}, device);
}

}  // namespace polyglaze::test
