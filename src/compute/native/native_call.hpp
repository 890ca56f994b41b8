#pragma once

#include "compute/native/native_kernel.hpp"

namespace polyglaze::compute {

/// The arguments of a native kernel, in the order of its driver's reflection.
class NativeCall final : public Call {
public:
    NativeCall(std::span<const KernelParameter> parameters,
               std::span<const Argument* const> arguments, Operands& operands,
               NativeSource::Language language);

    hal::FencePtr issue(const runtime::Resources& resources, const hal::Grid& part,
                        const Triple& all) const override;

private:
    /// Each binding gets the next of the task's memory objects when it is issued. The bytes of a
    /// value are kept in a string, which needs no allocation for a short one.
    using PackedArgument = std::variant<hal::Binding, std::string, Sampler, LocalMemory>;

    PackedArgument pack_argument(std::size_t formal, const KernelParameter& parameter,
                                 const Argument& argument, Operands& operands);
    std::string bytes_of(KernelParameter parameter, const Argument& argument) const;
    Sampler checked(std::string_view name, const Sampler& sampler) const;
    bool is_opencl() const { return NativeSource::is_for_opencl(language_); }

    NativeSource::Language language_;
    std::vector<PackedArgument> packed_;
};

}  // namespace polyglaze::compute
