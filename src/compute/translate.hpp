#pragma once

#include "base/digest.hpp"
#include "compiler/backends/kernel_code.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/passes/unroll.hpp"
#include "hal/description.hpp"

namespace polyglaze::compute {

/// A kernel as it is before the optimization passes, and which of those passes apply to it.
struct KernelProgram {
    ir::Program program;
    bool is_pass = false;    ///< Whether it is a pass of a plan. Only those are optimized.
    bool is_vector = false;  ///< Whether its invocations become the lanes of vectors.
    std::vector<ir::LikelyValues> reaches;
};

compiler::KernelCode translate(KernelProgram kernel, const hal::Description& device);

/// A shader in the language of a device, which need not be present. Raises `unsupported` or
/// `limit_exceeded` with the reason if the device cannot run it.
compiler::KernelCode translate(const compiler::KernelModule& module,
                               const compiler::Variant& variant, const hal::Description& device);

/// Bytes that determine the translation.
std::string translation_identity(const std::string& program, const hal::Description& device);

}  // namespace polyglaze::compute
