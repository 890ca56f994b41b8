#pragma once

#include <deque>

#include "context.hpp"
#include "drivers/opencl/program.hpp"
#include "runtime/placement/device_group.hpp"
#include "target.hpp"

namespace polyglaze::icd {

/// One kernel function as the queues of one device see it. Safe from any thread.
class Placement {
public:
    struct Member {
        runtime::DevicePtr real;
        BuildPtr build;
        const opencl::KernelFacts* facts = nullptr;  ///< Of the build's.
        std::shared_ptr<opencl::Program> code;
    };

    /// The `members` are those of the device's that have the function, the best first.
    Placement(const Device& device, std::vector<Member> members, Policy policy);

    const Device& device() const { return device_; }
    const runtime::DevicePtr& lead() const { return members_.front().real; }

    /// Its limits hold on every member.
    const opencl::KernelFacts& facts() const { return facts_; }

    /// What the member with the least leaves to the arguments.
    std::uint64_t spare_local_memory() const { return spare_local_memory_; }

    /// Null unless there is a choice of members.
    const runtime::DeviceGroupPtr& team() const;

    opencl::Program& code_on(const runtime::DevicePtr& real) const;

private:
    const Device& device_;
    std::vector<Member> members_;
    opencl::KernelFacts facts_;
    std::uint64_t spare_local_memory_ = UINT64_MAX;
    Policy policy_;
    mutable std::once_flag has_team_;
    mutable runtime::DeviceGroupPtr team_;
};

/// One kernel function of a built program, on every device that has it. The application's kernel
/// objects share it. Safe from any thread.
class Routine {
public:
    /// Raises the errors of clCreateKernel.
    Routine(const Context& context, std::span<const Target> targets, std::string_view name);

    const opencl::KernelFacts& facts() const { return facts_; }

    /// By its qualifiers, as any device's driver reads them.
    bool may_write(std::size_t parameter) const { return written_[parameter]; }

    /// Null if the program was not built for it.
    const Placement* placement_on(const Device& device) const;

    /// What a driver makes of such a value.
    cl_int try_argument(cl_uint index, std::span<const std::byte> value) const;

private:
    void place(const Device& device, std::span<const Target::Share> shares, Policy policy);
    const Placement::Member& member_for(const Target::Share& share,
                                        const opencl::KernelFacts& facts);
    void merge(const opencl::KernelFacts& facts);

    std::vector<Placement::Member> members_;
    std::deque<Placement> placements_;
    opencl::KernelFacts facts_;
    std::vector<bool> written_;
};

using RoutinePtr = std::shared_ptr<const Routine>;

}  // namespace polyglaze::icd
