#pragma once

#include "compiler/backends/writing.hpp"
#include "compiler/limits.hpp"
#include "compute/kernel.hpp"

namespace polyglaze::compute {

/// For a resource whose block travels by value if it can, and whose texture has the usual format.
compiler::Variant::Choice default_choice(const compiler::Resource& resource);

/// The arguments of a portable kernel, in the form that its `Signature` lays down.
class PortableCall final : public Call {
public:
    /// Fills in `operands`, and the `variant` of the code that they need.
    PortableCall(const compiler::Signature& signature, std::span<const Argument* const> arguments,
                 Operands& operands, compiler::Variant& variant);

    hal::FencePtr issue(const runtime::Resources& resources, const hal::Grid& part,
                        const Triple& all) const override;

private:
    class Binder;

    base::SmallVector<std::uint32_t, 24> words_;
    base::SmallVector<std::uint32_t, 8> slots_;  // One for each access.
};

}  // namespace polyglaze::compute
