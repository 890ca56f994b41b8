#include "program.hpp"

namespace polyglaze::icd {

Program::Program(ContextPtr context, std::optional<std::string> source, std::vector<Target> targets)
    : context_(std::move(context)), source_(std::move(source)), targets_(std::move(targets)) {
    std::ranges::transform(targets_, std::back_inserter(devices_), &Target::device);
}

std::vector<Target> Program::targets() const {
    const std::scoped_lock lock(mutex_);
    return targets_;
}

Target Program::target(cl_device_id device) const {
    const auto found = std::ranges::find(devices_, device, &Device::handle);
    require(found != devices_.end(), CL_INVALID_DEVICE);
    const std::scoped_lock lock(mutex_);
    return targets_[found - devices_.begin()];
}

/// Returns copies of their targets, so that the compilers can run without the lock.
std::vector<Target> Program::begin_work(std::span<const Device* const> devices) {
    const std::scoped_lock lock(mutex_);
    require(kernels_attached_ == 0, CL_INVALID_OPERATION);
    std::vector<Target> copies;
    for (const Device* device : devices) {
        const auto found = std::ranges::find(targets_, device, &Target::device);
        require(found != targets_.end(), CL_INVALID_DEVICE);
        require(found->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
        copies.push_back(*found);
    }
    for (const Device* device : devices) {
        std::ranges::find(targets_, device, &Target::device)->status = CL_BUILD_IN_PROGRESS;
    }
    return copies;
}

void Program::end_work(std::span<const Target> reworked) {
    const std::scoped_lock lock(mutex_);
    for (const Target& target : reworked) {
        *std::ranges::find(targets_, target.device, &Target::device) = target;
    }
    routines_.clear();
}

cl_int Program::rework(std::span<const Device* const> devices, const Recipe& recipe) {
    const std::vector<Target> before = begin_work(devices);
    std::vector<Target> after;
    try {
        after = before;
        follow(recipe, after);
    } catch (...) {
        end_work(before);
        throw;
    }
    end_work(after);
    const auto failed = std::ranges::find(after, CL_BUILD_ERROR, &Target::status);
    return failed == after.end() ? CL_SUCCESS : failed->outcome();
}

void Program::require_runnable() const {
    require(std::ranges::any_of(targets_, &Target::is_runnable), CL_INVALID_PROGRAM_EXECUTABLE);
}

std::vector<std::string> Program::kernel_names() const {
    const std::scoped_lock lock(mutex_);
    require_runnable();
    std::vector<std::string> names;
    for (const Target& target : targets_) {
        for (const Target::Share& share : target.shares) {
            for (const opencl::KernelFacts& kernel : share.build->kernels) {
                if (target.is_runnable() && std::ranges::count(names, kernel.name) == 0) {
                    names.push_back(kernel.name);
                }
            }
        }
    }
    return names;
}

RoutinePtr Program::attach(const std::string& kernel_name) {
    const std::scoped_lock lock(mutex_);
    require_runnable();
    auto found = routines_.find(kernel_name);
    if (found == routines_.end()) {
        auto routine = std::make_shared<Routine>(*context_, targets_, kernel_name);
        found = routines_.emplace(kernel_name, std::move(routine)).first;
    }
    ++kernels_attached_;
    return found->second;
}

void Program::detach() {
    const std::scoped_lock lock(mutex_);
    --kernels_attached_;
}

}  // namespace polyglaze::icd
