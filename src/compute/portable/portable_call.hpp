#pragma once

#include "compiler/backends/writing.hpp"
#include "compiler/limits.hpp"
#include "compute/kernel.hpp"

namespace polyglaze::compute {

/// Returns the choice that ordinary arguments make for a resource: a block is passed by value if it
/// can be, and a texture has the format that the kernel declares.
compiler::Variant::Choice default_choice(const compiler::Resource& resource);

/// The arguments of a portable kernel, packed for a `BuiltKernel`. Its `Signature` gives the layout
/// of the words, and a buffer's slot is the index of its resource.
class PortableCall final : public Call {
public:
    /// Also fills in `operands`, and the `variant` of the code that these arguments need.
    PortableCall(const compiler::Signature& signature, std::span<const Argument* const> arguments,
                 Operands& operands, compiler::Variant& variant);

    hal::FencePtr issue(const runtime::Resources& resources, const hal::Grid& part,
                        const Triple& all) const override;

private:
    class Binder;

    base::SmallVector<std::uint32_t, 24> words_;
    base::SmallVector<std::uint32_t, 8> slots_;  // The slot of each access.
};

}  // namespace polyglaze::compute
