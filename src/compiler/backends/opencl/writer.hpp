#pragma once

#include <tuple>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

struct OpenClTarget {
    bool hardware_exponentials = true;  ///< GPUs have them. For CPUs we bring polynomials.
    bool doubles = true;

    static auto fields(auto& self) { return std::tie(self.hardware_exponentials, self.doubles); }
};

/// Writes OpenCL C 1.2. No text of the user's goes into it.
KernelCode write_opencl(const ir::Program& program, const OpenClTarget& target);

}  // namespace polyglaze::compiler
