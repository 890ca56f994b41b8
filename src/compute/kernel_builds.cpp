#include "compute/kernel_builds.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

bool consists_of(const runtime::DeviceGroup& group, const runtime::Candidates& candidates) {
    bool is_same = group.policy() == candidates.policy && group.size() == candidates.devices.size();
    for (std::size_t member = 0; is_same && member < group.size(); ++member) {
        is_same = group.device(member) == candidates.devices[member];
    }
    return is_same;
}

}  // namespace

std::shared_ptr<const KernelBuild> KernelBuilds::on(const runtime::DevicePtr& device) {
    {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(entries_, device->serial(), &Entry::serial);
        if (found != entries_.end()) {
            return found->build;
        }
    }
    const runtime::Device::Use use(*device, runtime::Device::Use::By::task);
    std::shared_ptr<const KernelBuild> build;
    try {
        build = std::make_shared<const KernelBuild>(load_(device));
    } catch (const Error& error) {
        base::fail_within("on " + device->title(), error);
    }
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const Entry& old) {
        return old.device.expired() || old.device.lock() == device;
    });
    entries_.push_back({device, device->serial(), build});
    return build;
}

runtime::DeviceGroupPtr KernelBuilds::device_group_for(runtime::Scheduler& scheduler,
                                                       const runtime::Candidates& candidates) {
    if (const std::scoped_lock lock(mutex_);
        device_group_ && consists_of(*device_group_, candidates)) {
        return device_group_;
    }
    const auto prepare = [weak = weak_from_this()](const runtime::DevicePtr& device) {
        if (const std::shared_ptr<KernelBuilds> builds = weak.lock()) {
            builds->on(device);
        }
    };
    runtime::DeviceGroupPtr group = scheduler.make_device_group(candidates, kind_, prepare);
    const std::scoped_lock lock(mutex_);
    device_group_ = group;
    return group;
}

}  // namespace polyglaze::compute
