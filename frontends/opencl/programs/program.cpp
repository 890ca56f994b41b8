#include "programs/program.hpp"

namespace polyglaze::icd {

Program::Program(ContextPtr context, std::optional<std::string> source,
                 std::vector<BuildTarget> targets)
    : context_(std::move(context)), source_(std::move(source)), targets_(std::move(targets)) {
    std::ranges::transform(targets_, std::back_inserter(devices_), &BuildTarget::device);
}

std::vector<BuildTarget> Program::targets() const {
    const std::scoped_lock lock(mutex_);
    return targets_;
}

BuildTarget Program::target(cl_device_id device) const {
    const auto found = std::ranges::find(devices_, device, &Device::handle);
    require(found != devices_.end(), CL_INVALID_DEVICE);
    const std::scoped_lock lock(mutex_);
    return targets_[found - devices_.begin()];
}

/// Marks the devices as building. Returns copies of their targets, so that the compilers can run
/// without the lock.
std::vector<BuildTarget> Program::begin_work(std::span<const Device* const> devices) {
    const std::scoped_lock lock(mutex_);
    require(kernels_attached_ == 0, CL_INVALID_OPERATION);
    std::vector<BuildTarget> copies;
    for (const Device* device : devices) {
        const auto found = std::ranges::find(targets_, device, &BuildTarget::device);
        require(found != targets_.end(), CL_INVALID_DEVICE);
        require(found->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
        copies.push_back(*found);
    }
    for (const Device* device : devices) {
        std::ranges::find(targets_, device, &BuildTarget::device)->status = CL_BUILD_IN_PROGRESS;
    }
    return copies;
}

void Program::end_work(std::span<const BuildTarget> rebuilt) {
    const std::scoped_lock lock(mutex_);
    for (const BuildTarget& target : rebuilt) {
        *std::ranges::find(targets_, target.device, &BuildTarget::device) = target;
    }
    functions_.clear();
}

cl_int Program::rebuild(std::span<const Device* const> devices, const BuildRequest& request) {
    const std::vector<BuildTarget> before = begin_work(devices);
    std::vector<BuildTarget> after;
    try {
        after = before;
        run_builds(request, after);
    } catch (...) {
        end_work(before);
        throw;
    }
    end_work(after);
    const auto failed = std::ranges::find(after, CL_BUILD_ERROR, &BuildTarget::status);
    return failed == after.end() ? CL_SUCCESS : failed->outcome();
}

void Program::require_runnable() const {
    require(std::ranges::any_of(targets_, &BuildTarget::is_runnable),
            CL_INVALID_PROGRAM_EXECUTABLE);
}

std::vector<std::string> Program::kernel_names() const {
    const std::scoped_lock lock(mutex_);
    require_runnable();
    std::vector<std::string> names;
    for (const BuildTarget& target : targets_) {
        for (const BuildTarget::MemberBuild& member_build : target.member_builds) {
            for (const opencl::KernelFacts& kernel : member_build.build->kernels) {
                if (target.is_runnable() && std::ranges::count(names, kernel.name) == 0) {
                    names.push_back(kernel.name);
                }
            }
        }
    }
    return names;
}

KernelFunctionPtr Program::attach(const std::string& kernel_name) {
    const std::scoped_lock lock(mutex_);
    require_runnable();
    auto found = functions_.find(kernel_name);
    if (found == functions_.end()) {
        auto function = std::make_shared<KernelFunction>(*context_, targets_, kernel_name);
        found = functions_.emplace(kernel_name, std::move(function)).first;
    }
    ++kernels_attached_;
    return found->second;
}

void Program::detach() {
    const std::scoped_lock lock(mutex_);
    --kernels_attached_;
}

}  // namespace polyglaze::icd
