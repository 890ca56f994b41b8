#include "routine.hpp"

#include "base/archive.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {

Placement::Placement(const Device& device, std::vector<Member> members, Policy policy)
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

const runtime::DeviceGroupPtr& Placement::team() const {
    std::call_once(has_team_, [this] {
        if (members_.size() == 1) {
            return;
        }
        runtime::Candidates candidates{.policy = policy_};
        std::ranges::transform(members_, std::back_inserter(candidates.devices), &Member::real);
        const base::Digest kind =
            base::digest(base::pack(members_.front().build->identity, facts_.name));
        const auto is_built_already = [](const runtime::DevicePtr&) {};
        team_ = runtime::scheduler().make_device_group(candidates, kind, is_built_already);
    });
    return team_;
}

opencl::Program& Placement::code_on(const runtime::DevicePtr& real) const {
    return *std::ranges::find(members_, real, &Member::real)->code;
}

Routine::Routine(const Context& context, std::span<const Target> targets, std::string_view name)
    : facts_{std::string(name)} {
    std::vector<Target::Share> all;
    for (const Target& target : targets) {
        if (target.is_runnable()) {
            place(*target.device, target.shares, context.policy());
            all.insert(all.end(), target.shares.begin(), target.shares.end());
        }
    }
    require(!members_.empty(), CL_INVALID_KERNEL_NAME);
    // A queue without a device uses whichever of the context's have the code.
    if (std::ranges::count(context.devices(), &context.scheduled_device()) == 0) {
        place(context.scheduled_device(), all, context.policy());
    }
}

void Routine::place(const Device& device, std::span<const Target::Share> shares, Policy policy) {
    std::vector<Placement::Member> able;
    for (const runtime::DevicePtr& real : device.members()) {
        const BuildPtr build = build_among(shares, real);
        if (!build) {
            continue;
        }
        const auto found =
            std::ranges::find(build->kernels, facts_.name, &opencl::KernelFacts::name);
        if (found != build->kernels.end()) {
            able.push_back(member_for({real, build}, *found));
        }
    }
    if (!able.empty()) {
        placements_.emplace_back(device, std::move(able), policy);
    }
}

const Placement::Member& Routine::member_for(const Target::Share& share,
                                             const opencl::KernelFacts& facts) {
    const auto found = std::ranges::find(members_, share.build, &Placement::Member::build);
    if (found != members_.end()) {
        return *found;
    }
    merge(facts);
    auto code = std::make_shared<opencl::Program>(*share.build->module, facts.name);
    members_.push_back({share.real, share.build, &facts, std::move(code)});
    return members_.back();
}

void Routine::merge(const opencl::KernelFacts& facts) {
    if (members_.empty()) {
        facts_ = facts;
        written_.resize(facts.parameters.size());
    }
    require(facts.parameters.size() == written_.size(), CL_INVALID_KERNEL_DEFINITION);
    for (std::size_t index = 0; index < written_.size(); ++index) {
        opencl::ParameterFacts& known = facts_.parameters[index];
        const opencl::ParameterFacts& told = facts.parameters[index];
        if (known.address_space == 0) {
            known = told;
        }
        require(told.address_space == 0 || told.address_space == known.address_space,
                CL_INVALID_KERNEL_DEFINITION);
        written_[index] = written_[index] || told.is_written();
    }
}

const Placement* Routine::placement_on(const Device& device) const {
    for (const Placement& placement : placements_) {
        if (&placement.device() == &device) {
            return &placement;
        }
    }
    return nullptr;
}

cl_int Routine::try_argument(cl_uint index, std::span<const std::byte> value) const {
    for (const Placement::Member& member : members_) {
        if (const cl_int status = member.code->try_argument(index, value); status != CL_SUCCESS) {
            return status;
        }
    }
    return CL_SUCCESS;
}

}  // namespace polyglaze::icd
