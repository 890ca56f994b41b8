#pragma once

#include "base/digest.hpp"
#include "compiler/backends/kernel_code.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/frontend/link.hpp"
#include "hal/description.hpp"

namespace polyglaze::compute {

/// A kernel as it is before the optimization passes, and which of those passes apply to it.
struct KernelProgram {
    ir::Program program;
    bool is_pass = false;    ///< Whether it is a pass of a plan. Only those are optimized.
    bool is_vector = false;  ///< As in `compiler::Shader`, and so are `reaches`.
    std::vector<ir::LikelyValues> reaches;
};

compiler::KernelCode translate(KernelProgram kernel, const hal::Description& device);

/// A shader in the language of a device, which need not be present. Raises `unsupported` or
/// `limit_exceeded` with the reason if the device cannot run it.
compiler::KernelCode translate(const compiler::Shader& shader, const hal::Description& device);
compiler::KernelCode translate(const compiler::KernelModule& module,
                               const compiler::Variant& variant, const hal::Description& device);

/// Bytes that determine the translation.
std::string translation_identity(const std::string& program, const hal::Description& device);
std::string translation_identity(const compiler::Shader& shader, const hal::Description& device);

}  // namespace polyglaze::compute
