#include "compute/code.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

bool is_team_of(const runtime::DeviceGroup& team, const runtime::Candidates& candidates) {
    bool is_same = team.policy() == candidates.policy && team.size() == candidates.devices.size();
    for (std::size_t member = 0; is_same && member < team.size(); ++member) {
        is_same = team.device(member) == candidates.devices[member];
    }
    return is_same;
}

}  // namespace

std::shared_ptr<const Code::Executable> Code::on(const runtime::DevicePtr& device) {
    {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find(loaded_, device->serial(), &Loaded::serial);
        if (found != loaded_.end()) {
            return found->executable;
        }
    }
    const runtime::Device::Use use(*device, runtime::Device::Use::By::task);
    std::shared_ptr<const Executable> executable;
    try {
        executable = std::make_shared<const Executable>(load_(device));
    } catch (const Error& error) {
        base::fail_within("on " + device->title(), error);
    }
    const std::scoped_lock lock(mutex_);
    std::erase_if(loaded_, [&](const Loaded& old) {
        return old.device.expired() || old.device.lock() == device;
    });
    loaded_.push_back({device, device->serial(), executable});
    return executable;
}

runtime::TeamPtr Code::team_of(runtime::Scheduler& scheduler,
                               const runtime::Candidates& candidates) {
    if (const std::scoped_lock lock(mutex_); team_ && is_team_of(*team_, candidates)) {
        return team_;
    }
    const auto prepare = [weak = weak_from_this()](const runtime::DevicePtr& device) {
        if (const std::shared_ptr<Code> code = weak.lock()) {
            code->on(device);
        }
    };
    runtime::TeamPtr team = scheduler.form_team(candidates, kind_, prepare);
    const std::scoped_lock lock(mutex_);
    team_ = team;
    return team;
}

}  // namespace polyglaze::compute
