#pragma once

#include <optional>

#include "compiler/dsl/subgroup.hpp"
#include "compiler/lower/bindings.hpp"

namespace polyglaze::compiler {

/// Lowers the subgroup operations and variables of a user's kernel. All raise `unsupported` if the
/// device has no subgroups.
class Subgroups {
public:
    /// Without a `device` all results are unknown numbers, so that no code that some device might
    /// run is folded away. That serves to find the resources that a kernel uses.
    Subgroups(Context& context, Bindings& bindings, std::optional<ir::SubgroupFeatures> device)
        : context_(context), bindings_(bindings), device_(device) {}

    static bool handles(spv::Op op);
    static bool handles(spv::BuiltIn variable);

    Numbers lower(const spirv::Instruction& instruction);
    Numbers builtin(spv::BuiltIn variable);
    void barrier();

private:
    ir::Subgroup subgroup() const;
    Numbers unknown(ir::Scalar type, std::size_t count);

    Context& context_;
    Bindings& bindings_;
    std::optional<ir::SubgroupFeatures> device_;
};

}  // namespace polyglaze::compiler
