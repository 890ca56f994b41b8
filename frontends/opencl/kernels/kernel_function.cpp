#include "kernels/kernel_function.hpp"

#include "base/archive.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {

DeviceKernel::DeviceKernel(const Device& device, std::vector<Member> members, Policy policy)
    : device_(device),
      members_(std::move(members)),
      facts_(*members_.front().facts),
      policy_(policy) {
    for (const Member& member : members_) {
        const opencl::KernelFacts& own = *member.facts;
        facts_.max_group_size =
            std::min({facts_.max_group_size, own.max_group_size, device.limits().max_group_size});
        facts_.local_bytes = std::max(facts_.local_bytes, own.local_bytes);
        facts_.private_bytes = std::max(facts_.private_bytes, own.private_bytes);
        const std::uint64_t local_memory = member.real->info().limits.shared_memory;
        spare_local_memory_ =
            std::min(spare_local_memory_, local_memory - std::min(local_memory, own.local_bytes));
    }
}

const runtime::DeviceGroupPtr& DeviceKernel::device_group() const {
    std::call_once(has_device_group_, [this] {
        if (members_.size() == 1) {
            return;
        }
        runtime::Candidates candidates{.policy = policy_};
        std::ranges::transform(members_, std::back_inserter(candidates.devices), &Member::real);
        const base::Digest kind =
            base::digest(base::pack(members_.front().build->identity, facts_.name));
        const auto is_built_already = [](const runtime::DevicePtr&) {};
        device_group_ = runtime::scheduler().make_device_group(candidates, kind, is_built_already);
    });
    return device_group_;
}

opencl::Program& DeviceKernel::code_on(const runtime::DevicePtr& real) const {
    return *std::ranges::find(members_, real, &Member::real)->code;
}

KernelFunction::KernelFunction(const Context& context, std::span<const BuildTarget> targets,
                               std::string_view name)
    : facts_{std::string(name)} {
    std::vector<BuildTarget::MemberBuild> all;
    for (const BuildTarget& target : targets) {
        if (target.is_runnable()) {
            add_device(*target.device, target.member_builds, context.policy());
            all.insert(all.end(), target.member_builds.begin(), target.member_builds.end());
        }
    }
    require(!members_.empty(), CL_INVALID_KERNEL_NAME);
    // A queue without a device uses those of the context's devices that have the code.
    if (std::ranges::count(context.devices(), &context.scheduled_device()) == 0) {
        add_device(context.scheduled_device(), all, context.policy());
    }
}

void KernelFunction::add_device(const Device& device,
                                std::span<const BuildTarget::MemberBuild> member_builds,
                                Policy policy) {
    std::vector<DeviceKernel::Member> capable;
    for (const runtime::DevicePtr& real : device.members()) {
        const BuildPtr build = build_among(member_builds, real);
        if (!build) {
            continue;
        }
        const auto found =
            std::ranges::find(build->kernels, facts_.name, &opencl::KernelFacts::name);
        if (found != build->kernels.end()) {
            capable.push_back(member_for({real, build}, *found));
        }
    }
    if (!capable.empty()) {
        device_kernels_.emplace_back(device, std::move(capable), policy);
    }
}

const DeviceKernel::Member& KernelFunction::member_for(const BuildTarget::MemberBuild& member_build,
                                                       const opencl::KernelFacts& facts) {
    const auto found =
        std::ranges::find(members_, member_build.build, &DeviceKernel::Member::build);
    if (found != members_.end()) {
        return *found;
    }
    merge(facts);
    auto code = std::make_shared<opencl::Program>(*member_build.build->module, facts.name);
    members_.push_back({member_build.real, member_build.build, &facts, std::move(code)});
    return members_.back();
}

void KernelFunction::merge(const opencl::KernelFacts& facts) {
    if (members_.empty()) {
        facts_ = facts;
        written_.resize(facts.parameters.size());
    }
    require(facts.parameters.size() == written_.size(), CL_INVALID_KERNEL_DEFINITION);
    for (std::size_t index = 0; index < written_.size(); ++index) {
        opencl::ParameterFacts& known = facts_.parameters[index];
        const opencl::ParameterFacts& reported = facts.parameters[index];
        if (known.address_space == 0) {
            known = reported;
        }
        require(reported.address_space == 0 || reported.address_space == known.address_space,
                CL_INVALID_KERNEL_DEFINITION);
        written_[index] = written_[index] || reported.is_written();
    }
}

const DeviceKernel* KernelFunction::on_device(const Device& device) const {
    for (const DeviceKernel& device_kernel : device_kernels_) {
        if (&device_kernel.device() == &device) {
            return &device_kernel;
        }
    }
    return nullptr;
}

cl_int KernelFunction::try_argument(cl_uint index, std::span<const std::byte> value) const {
    for (const DeviceKernel::Member& member : members_) {
        if (const cl_int status = member.code->try_argument(index, value); status != CL_SUCCESS) {
            return status;
        }
    }
    return CL_SUCCESS;
}

}  // namespace polyglaze::icd
