#include "polyglaze/event.hpp"

#include <algorithm>

#include "api/internals.hpp"

namespace polyglaze {

Event::Event(std::shared_ptr<const compute::Work> work) : work_(std::move(work)) {}

void Event::wait() const {
    if (work_) {
        std::ranges::for_each(work_->tasks, &runtime::Event::wait);
    }
}

std::vector<Device> Event::devices() const {
    std::vector<runtime::DevicePtr> used;
    for (const runtime::Event& task : work_ ? work_->tasks : compute::Events()) {
        runtime::DevicePtr device = task.device();
        if (device && std::ranges::count(used, device) == 0) {
            used.push_back(std::move(device));
        }
    }
    return Internals::wrap(used);
}

}  // namespace polyglaze
