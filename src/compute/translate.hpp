#pragma once

#include <string>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/passes/optimize.hpp"
#include "hal/description.hpp"

// Translation: from the IR to the code that a device takes. The passes of a plan and users'
// portable kernels go the same way. The device need not be present.

namespace polyglaze::compute {

/// A kernel as it was built, before the optimization passes.
struct KernelProgram {
    ir::Program program;
    ir::Options options;
};

/// Optimizes a kernel, has the device's back end write it, and checks it against the device's
/// limits. Raises `unsupported` or `limit_exceeded`, with the reason, if the device cannot run it.
compiler::KernelCode translate(KernelProgram kernel, const hal::Description& device);

/// The first step of `translate`: returns the program as the back end would get it.
ir::Program optimize_for(KernelProgram kernel, const hal::Description& device);

/// What lowering must know of the device's subgroups.
ir::SubgroupFeatures subgroups_of(const hal::Description& device);

/// For cache keys: adds all that `translate` reads of the device to the identity of a kernel.
std::string translation_identity(const std::string& kernel, const hal::Description& device);

/// Raises `limit_exceeded` if the local arrays of a work group could overflow a thread's stack on
/// the device. This is for users' kernels, which choose the size of their work groups themselves.
void require_local_arrays_fit(const ir::Program& program, const hal::Description& device);

}  // namespace polyglaze::compute
