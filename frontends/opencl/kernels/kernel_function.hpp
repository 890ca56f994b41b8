#pragma once

#include <deque>

#include "devices/context.hpp"
#include "drivers/opencl/program.hpp"
#include "programs/build_target.hpp"
#include "runtime/placement/device_group.hpp"

namespace polyglaze::icd {

/// A kernel function on one of the platform's devices, with its code for each member. Safe from any
/// thread.
class DeviceKernel {
public:
    struct Member {
        runtime::DevicePtr real;
        BuildPtr build;
        const opencl::KernelFacts* facts = nullptr;  ///< Points into `build`.
        std::shared_ptr<opencl::Program> code;
    };

    /// The `members` are the device's members that have the function, the best first.
    DeviceKernel(const Device& device, std::vector<Member> members, Policy policy);

    const Device& device() const { return device_; }
    const runtime::DevicePtr& primary() const { return members_.front().real; }

    /// The limits in these facts hold on every member.
    const opencl::KernelFacts& facts() const { return facts_; }

    /// The local memory that is left for the arguments, on the member that has the least.
    std::uint64_t spare_local_memory() const { return spare_local_memory_; }

    /// Null unless there is a choice of members.
    const runtime::DeviceGroupPtr& device_group() const;

    opencl::Program& code_on(const runtime::DevicePtr& real) const;

private:
    const Device& device_;
    std::vector<Member> members_;
    opencl::KernelFacts facts_;
    std::uint64_t spare_local_memory_ = UINT64_MAX;
    Policy policy_;
    mutable std::once_flag has_device_group_;
    mutable runtime::DeviceGroupPtr device_group_;
};

/// One kernel function of a built program, on every device that has it. The application's kernel
/// objects share it. Safe from any thread.
class KernelFunction {
public:
    /// Raises the errors of clCreateKernel.
    KernelFunction(const Context& context, std::span<const BuildTarget> targets,
                   std::string_view name);

    const opencl::KernelFacts& facts() const { return facts_; }

    /// Whether the kernel may write to a parameter, by the qualifiers that any device's driver
    /// reports.
    bool may_write(std::size_t parameter) const { return written_[parameter]; }

    /// Null if the program was not built for that device.
    const DeviceKernel* on_device(const Device& device) const;

    /// Has each driver check a value for an argument, and returns the first error.
    cl_int try_argument(cl_uint index, std::span<const std::byte> value) const;

private:
    void add_device(const Device& device, std::span<const BuildTarget::MemberBuild> member_builds,
                    Policy policy);
    const DeviceKernel::Member& member_for(const BuildTarget::MemberBuild& member_build,
                                           const opencl::KernelFacts& facts);
    void merge(const opencl::KernelFacts& facts);

    std::vector<DeviceKernel::Member> members_;
    std::deque<DeviceKernel> device_kernels_;
    opencl::KernelFacts facts_;
    std::vector<bool> written_;
};

using KernelFunctionPtr = std::shared_ptr<const KernelFunction>;

}  // namespace polyglaze::icd
