#include "runtime/devices/device_list.hpp"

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

/// APIs spell a maker's name differently.
std::string maker_of(const DeviceInfo& info) {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> makers{
        {{"nvidia", "nvidia"},
         {"nouveau", "nvidia"},
         {"intel", "intel"},
         {"radeon", "amd"},
         {"amd", "amd"},
         {"advanced micro", "amd"}}};
    const std::string text = base::lower_case(info.vendor + " " + info.name);
    for (const auto& [word, maker] : makers) {
        if (text.find(word) != std::string::npos) {
            return std::string(maker);
        }
    }
    return base::lower_case(info.vendor);
}

/// What a later process knows a device by. The source is last, since a path may hold anything.
std::string note_on(const hal::Description& info, std::string_view source) {
    return fmt::format("{} {} {}\n{}", info.api, info.name, info.driver, source);
}

std::string note_on(const Device& device) {
    return note_on(device.info(), device.source());
}

std::string api_in(const std::string& note) {
    return note.substr(0, note.find(' '));
}

std::string source_in(const std::string& note) {
    return note.substr(note.find('\n') + 1);
}

}  // namespace

/// Where a driver gives no UUID, a maker's cards are all taken from the first driver that has any.
bool is_same_hardware(const hal::Description& a, const hal::Description& b) {
    if (a.family == b.family || a.kind != b.kind) {
        return false;
    }
    if (a.kind == DeviceKind::cpu) {
        return true;
    }
    return a.uuid.empty() || b.uuid.empty() ? maker_of(a) == maker_of(b) : a.uuid == b.uuid;
}

bool DeviceList::Family::is_named_by(std::string_view selector) const {
    return std::ranges::count(driver_.apis, selector.substr(0, selector.find(':'))) > 0;
}

/// A recalled device may be in use, so it stays the same object, and the first of its API.
DeviceList::Found DeviceList::Family::discover(const std::string& source) const {
    hal::Discovery discovery = driver_.discover(source);
    std::ranges::stable_sort(discovery.adapters, {},
                             [](const hal::Adapter& adapter) { return speed_rank(adapter.info); });
    Found found{.unusable = std::move(discovery.unusable)};
    std::map<std::string, int> counts;
    if (recalled_) {
        // Without the source, since two can lead to one library.
        const auto same = std::ranges::find(
            discovery.adapters, note_on(recalled_->info(), {}),
            [](const hal::Adapter& adapter) { return note_on(adapter.info, {}); });
        found.recalled_another = same != discovery.adapters.begin();
        if (same != discovery.adapters.end()) {
            discovery.adapters.erase(same);
        }
        found.devices.push_back(recalled_);
        ++counts[recalled_->info().api];
    }
    for (hal::Adapter& adapter : discovery.adapters) {
        adapter.info.id = fmt::format("{}:{}", adapter.info.api, counts[adapter.info.api]++);
        found.devices.push_back(std::make_shared<Device>(std::move(adapter)));
    }
    return found;
}

const DeviceList::Found& DeviceList::Family::found() const {
    const std::scoped_lock lock(mutex_);
    if (!found_) {
        found_ = discover({});
    }
    return *found_;
}

DevicePtr DeviceList::Family::recall(const std::string& note) const {
    const auto best_if_noted = [&](const Found& found) {
        const bool is_noted = !found.devices.empty() && note_on(*found.devices.front()) == note;
        return is_noted ? found.devices.front() : nullptr;
    };
    const std::string source = source_in(note);
    if (const std::scoped_lock lock(mutex_); !found_ && !source.empty()) {
        recalled_ = best_if_noted(discover(source));
        return recalled_;
    }
    return best_if_noted(found());
}

DeviceList::DeviceList(const std::vector<Driver>& drivers, base::BlobStore disk,
                       std::string_view surroundings)
    : families_(drivers.begin(), drivers.end()),
      disk_(std::move(disk)),
      key_(base::digest(fmt::format("the best device and its source {}", surroundings))) {}

std::vector<DevicePtr> DeviceList::all() const {
    std::vector<DevicePtr> devices;
    bool recalled_another = false;
    for (const Family& family : families_) {
        std::ranges::copy(family.found().devices, std::back_inserter(devices));
        recalled_another |= family.found().recalled_another;
    }
    std::ranges::stable_sort(devices, {},
                             [](const DevicePtr& device) { return speed_rank(device->info()); });
    const std::string note = disk_.load(key_).value_or("");
    if (!note.empty() && !devices.empty() && (recalled_another || note != note_on(*devices[0]))) {
        disk_.save(key_, "");  // It is out of date.
    }
    return devices;
}

std::vector<DevicePtr> DeviceList::all_of(std::string_view api) const {
    std::vector<DevicePtr> devices;
    for (const Family& family : families_) {
        if (family.is_named_by(api)) {
            std::ranges::copy_if(family.found().devices, std::back_inserter(devices),
                                 [&](const DevicePtr& one) { return one->info().api == api; });
        }
    }
    return devices;
}

std::vector<UnusableDriver> DeviceList::unusable() const {
    std::vector<UnusableDriver> drivers;
    for (const Family& family : families_) {
        std::ranges::copy(family.found().unusable, std::back_inserter(drivers));
    }
    return drivers;
}

DevicePtr DeviceList::best_match(const std::string& selector) const {
    const auto is_named = [&](const Family& family) { return family.is_named_by(selector); };
    const bool names_a_family = std::ranges::any_of(families_, is_named);
    DevicePtr best;
    for (const Family& family : families_) {
        const bool is_unbeatable = best && speed_rank(best->info()) == 0;
        if (is_unbeatable || (names_a_family && !is_named(family))) {
            continue;
        }
        for (const DevicePtr& device : family.found().devices) {
            if (matches(device->info(), selector) &&
                (!best || speed_rank(device->info()) < speed_rank(best->info()))) {
                best = device;
            }
        }
    }
    return best;
}

DevicePtr DeviceList::remembered_best() const {
    const std::string note = disk_.load(key_).value_or("");
    const auto family = std::ranges::find_if(
        families_, [&](const Family& candidate) { return candidate.is_named_by(api_in(note)); });
    return family == families_.end() ? nullptr : family->recall(note);
}

DevicePtr DeviceList::best_of_all() const {
    std::call_once(chosen_, [this] {
        best_ = remembered_best();
        if (best_) {
            return;
        }
        best_ = best_match("auto");
        // A last resort may be due to a passing failure of a preferred driver.
        if (best_ && (best_->info().kind == DeviceKind::gpu ||
                      families_.front().is_named_by(best_->info().id))) {
            disk_.save(key_, note_on(*best_));
        }
    });
    return best_;
}

void DeviceList::refuse(std::string_view selector) const {
    std::vector<std::string> present;
    for (const DevicePtr& device : all()) {
        present.push_back(device->title());
    }
    if (!present.empty()) {
        base::fail(ErrorCode::no_device, "no device matches '{}'; this machine has {}", selector,
                   fmt::join(present, ", "));
    }
    std::vector<std::string> reasons;
    for (const UnusableDriver& driver : unusable()) {
        reasons.push_back(fmt::format("{}: {}", driver.name, driver.reason));
    }
    base::fail(ErrorCode::no_device,
               "no usable device ({}); install your GPU's OpenCL or EGL driver, or PoCL to run on "
               "the CPU (on Debian and Ubuntu: apt install pocl-opencl-icd)",
               fmt::join(reasons, "; "));
}

DevicePtr DeviceList::find(std::string_view selector) const {
    const std::string wanted = base::lower_case(base::trim(selector));
    if (wanted.empty()) {
        base::fail(ErrorCode::invalid_argument,
                   "a device's name is empty; give auto, an id, a kind or part of a name");
    }
    DevicePtr device = wanted == "auto" ? best_of_all() : best_match(wanted);
    if (!device) {
        refuse(selector);
    }
    return device;
}

std::vector<DevicePtr> DeviceList::select(std::string_view selection) const {
    if (base::lower_case(base::trim(selection)) == "all") {
        std::vector<DevicePtr> devices = all();
        if (devices.empty()) {
            refuse(selection);
        }
        return devices;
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
