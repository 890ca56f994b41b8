#include "runtime/device_list.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::runtime {
namespace {

/// Whether a selector in lower case picks the device.
bool matches(const DeviceInfo& info, const std::string& selector) {
    static constexpr std::array<std::pair<std::string_view, DeviceKind>, 3> kinds{
        {{"gpu", DeviceKind::gpu},
         {"accelerator", DeviceKind::accelerator},
         {"cpu", DeviceKind::cpu}}};
    for (const auto& [word, kind] : kinds) {
        if (selector == word) {
            return info.kind == kind;
        }
    }
    return selector == "auto" || selector == info.id || selector == info.api ||
           base::lower_case(info.name).find(selector) != std::string::npos;
}

}  // namespace

DeviceList::DeviceList(hal::Discovery discovery) : unusable_(std::move(discovery.unusable)) {
    std::ranges::stable_sort(discovery.adapters, {}, [](const hal::Adapter& adapter) {
        return std::pair(adapter.info.kind, adapter.info.limits.unified_memory);
    });
    std::map<std::string, int> counts;
    for (hal::Adapter& adapter : discovery.adapters) {
        adapter.info.id = fmt::format("{}:{}", adapter.info.api, counts[adapter.info.api]++);
        devices_.push_back(std::make_shared<Device>(std::move(adapter)));
    }
}

void DeviceList::require_any() const {
    if (!devices_.empty()) {
        return;
    }
    std::vector<std::string> reasons;
    reasons.reserve(unusable_.size());
    for (const UnusableDriver& driver : unusable_) {
        reasons.push_back(fmt::format("{}: {}", driver.name, driver.reason));
    }
    base::fail(ErrorCode::no_device,
               "no usable device ({}); install your GPU's OpenCL driver, or PoCL to run on the CPU "
               "(on Debian and Ubuntu: apt install pocl-opencl-icd)",
               base::join(reasons, "; "));
}

DevicePtr DeviceList::find(std::string_view selector) const {
    const std::string wanted = base::lower_case(base::trim(selector));
    if (wanted.empty()) {
        base::fail(ErrorCode::invalid_argument,
                   "a device's name is empty; give auto, an id, a kind or part of a name");
    }
    require_any();
    std::vector<std::string> present;
    for (const DevicePtr& device : devices_) {
        if (matches(device->info(), wanted)) {
            return device;
        }
        present.push_back(fmt::format("{} ({})", device->info().id, device->info().name));
    }
    base::fail(ErrorCode::no_device, "no device matches '{}'; this machine has {}", selector,
               base::join(present, ", "));
}

std::vector<DevicePtr> DeviceList::select(std::string_view selection) const {
    if (base::lower_case(base::trim(selection)) == "all") {
        require_any();
        return devices_;
    }
    std::vector<DevicePtr> chosen;
    for (const std::string_view selector : base::split(selection, ',')) {
        DevicePtr device = find(selector);
        if (std::ranges::find(chosen, device) == chosen.end()) {
            chosen.push_back(std::move(device));
        }
    }
    return chosen;
}

}  // namespace polyglaze::runtime
