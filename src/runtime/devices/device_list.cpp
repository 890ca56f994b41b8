#include "runtime/devices/device_list.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/registry.hpp"
#include "os/forks.hpp"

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

/// Returns one spelling of the maker's name, which each API spells differently.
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

/// Returns the record by which a later process recognizes a device. The source comes last, since a
/// path may hold any character.
std::string record_of(const hal::Description& info, std::string_view source) {
    return fmt::format("{} {} {}\n{}", info.api, info.name, info.driver, source);
}

std::string record_of(const Device& device) {
    return record_of(device.info(), device.source());
}

std::string api_in(const std::string& record) {
    return record.substr(0, record.find(' '));
}

std::string source_in(const std::string& record) {
    return record.substr(record.find('\n') + 1);
}

}  // namespace

/// If either driver gives no UUID, all cards of one maker count as the same. They are then all used
/// through the first driver that has any.
bool is_same_hardware(const hal::Description& a, const hal::Description& b) {
    if (a.family == b.family || a.kind != b.kind) {
        return false;
    }
    if (a.kind == DeviceKind::cpu) {
        return true;
    }
    return a.uuid.empty() || b.uuid.empty() ? maker_of(a) == maker_of(b) : a.uuid == b.uuid;
}

DevicePtr DeviceTable::device_for(hal::Adapter adapter) {
    if (adapter.native_handle == nullptr && !adapter.info.is_host) {
        return std::make_shared<Device>(std::move(adapter));
    }
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<Device>& known = devices_[{adapter.native_handle, adapter.info.id}];
    DevicePtr device = known.lock();
    if (!device) {
        device = std::make_shared<Device>(std::move(adapter));
        known = device;
    }
    return device;
}

bool DeviceList::LazyDriver::is_named_by(std::string_view selector) const {
    return std::ranges::count(driver_.apis, selector.substr(0, selector.find(':'))) > 0;
}

bool DeviceList::LazyDriver::may_offer_gpu() const {
    if (driver_.may_offer_gpu) {
        std::call_once(asked_for_gpu_, [this] { may_offer_gpu_ = driver_.may_offer_gpu(); });
    }
    return may_offer_gpu_;
}

/// Starts the driver, and sorts and numbers its devices. A device that was restored from the record
/// may already be in use, so it stays the same object and keeps the number 0.
DeviceList::Found DeviceList::LazyDriver::discover(const std::string& source) const {
    hal::Discovery discovery = driver_.discover(source);
    std::ranges::stable_sort(discovery.adapters, {},
                             [](const hal::Adapter& adapter) { return speed_rank(adapter.info); });
    Found found{.unusable = std::move(discovery.unusable)};
    std::map<std::string, int> counts;
    if (restored_) {
        // The sources are not compared, since two of them can lead to the same library.
        const auto same = std::ranges::find(
            discovery.adapters, record_of(restored_->info(), {}),
            [](const hal::Adapter& adapter) { return record_of(adapter.info, {}); });
        found.record_is_stale = same != discovery.adapters.begin();
        if (same != discovery.adapters.end()) {
            discovery.adapters.erase(same);
        }
        found.devices.push_back(restored_);
        ++counts[restored_->info().api];
    }
    for (hal::Adapter& adapter : discovery.adapters) {
        adapter.info.id = fmt::format("{}:{}", adapter.info.api, counts[adapter.info.api]++);
        found.devices.push_back(table_->device_for(std::move(adapter)));
    }
    return found;
}

const DeviceList::Found& DeviceList::LazyDriver::found() const {
    const std::scoped_lock lock(mutex_);
    if (!found_) {
        found_ = discover({});
    }
    return *found_;
}

DevicePtr DeviceList::LazyDriver::restore(const std::string& record) const {
    const auto best_if_recorded = [&](const Found& found) {
        const bool is_recorded =
            !found.devices.empty() && record_of(*found.devices.front()) == record;
        return is_recorded ? found.devices.front() : nullptr;
    };
    const std::string source = source_in(record);
    if (const std::scoped_lock lock(mutex_); !found_ && !source.empty()) {
        restored_ = best_if_recorded(discover(source));
        return restored_;
    }
    return best_if_recorded(found());
}

DeviceList::DeviceList(const std::vector<Driver>& drivers, base::BlobStore disk,
                       std::string_view environment, const std::shared_ptr<DeviceTable>& table)
    : disk_(std::move(disk)),
      record_key_(base::digest(fmt::format("the best device and its source {}", environment))) {
    for (const Driver& driver : drivers) {
        drivers_.emplace_back(driver, table);
    }
}

std::vector<DevicePtr> DeviceList::all() const {
    std::vector<DevicePtr> devices;
    bool record_is_stale = false;
    for (const LazyDriver& driver : drivers_) {
        std::ranges::copy(driver.found().devices, std::back_inserter(devices));
        record_is_stale |= driver.found().record_is_stale;
    }
    std::ranges::stable_sort(devices, {},
                             [](const DevicePtr& device) { return speed_rank(device->info()); });
    const std::string record = disk_.load(record_key_).value_or("");
    if (!record.empty() && !devices.empty() &&
        (record_is_stale || record != record_of(*devices[0]))) {
        disk_.save(record_key_, "");  // The record is out of date.
    }
    return devices;
}

std::vector<DevicePtr> DeviceList::all_of(std::string_view api) const {
    std::vector<DevicePtr> devices;
    for (const LazyDriver& driver : drivers_) {
        if (driver.is_named_by(api)) {
            std::ranges::copy_if(driver.found().devices, std::back_inserter(devices),
                                 [&](const DevicePtr& one) { return one->info().api == api; });
        }
    }
    return devices;
}

std::vector<UnusableDriver> DeviceList::unusable() const {
    std::vector<UnusableDriver> drivers;
    for (const LazyDriver& driver : drivers_) {
        std::ranges::copy(driver.found().unusable, std::back_inserter(drivers));
    }
    return drivers;
}

DevicePtr DeviceList::best_match(const std::string& selector) const {
    const auto is_named = [&](const LazyDriver& driver) { return driver.is_named_by(selector); };
    const bool names_a_driver = std::ranges::any_of(drivers_, is_named);
    DevicePtr best;
    for (const LazyDriver& driver : drivers_) {
        if (names_a_driver && !is_named(driver)) {
            continue;
        }
        const bool is_unbeatable =
            best && (speed_rank(best->info()) == 0 || selector == "cpu" || !driver.may_offer_gpu());
        if (is_unbeatable) {
            continue;
        }
        for (const DevicePtr& device : driver.found().devices) {
            if (matches(device->info(), selector) &&
                (!best || speed_rank(device->info()) < speed_rank(best->info()))) {
                best = device;
            }
        }
    }
    return best;
}

DevicePtr DeviceList::best_match_in(std::string_view api, const std::string& selector) const {
    const std::vector<DevicePtr> devices = all_of(api);
    const auto found = std::ranges::find_if(
        devices, [&](const DevicePtr& device) { return matches(device->info(), selector); });
    return found == devices.end() ? nullptr : *found;
}

DevicePtr DeviceList::recorded_best() const {
    const std::string record = disk_.load(record_key_).value_or("");
    const auto driver = std::ranges::find_if(drivers_, [&](const LazyDriver& candidate) {
        return candidate.is_named_by(api_in(record));
    });
    return driver == drivers_.end() ? nullptr : driver->restore(record);
}

/// A CPU may have won only because a GPU's driver failed for the moment. It is recorded only if it
/// comes from the first such driver, which has then been seen to work.
bool DeviceList::is_worth_recording(const DeviceInfo& best) const {
    const auto first = std::ranges::find_if(drivers_, &LazyDriver::may_offer_gpu);
    return best.kind != DeviceKind::cpu || (first != drivers_.end() && first->is_named_by(best.id));
}

DevicePtr DeviceList::best_of_all() const {
    std::call_once(chosen_, [this] {
        best_ = recorded_best();
        if (best_) {
            return;
        }
        best_ = best_match("auto");
        if (best_ && is_worth_recording(best_->info())) {
            disk_.save(record_key_, record_of(*best_));
        }
    });
    return best_;
}

void DeviceList::fail_no_match(std::string_view selector, std::string_view api) const {
    os::require_drivers_allowed();
    std::vector<std::string> present;
    for (const DevicePtr& device : all()) {
        present.push_back(device->title());
    }
    if (!present.empty()) {
        base::fail(ErrorCode::no_device, "no {}device matches '{}'; this machine has {}",
                   api.empty() ? "" : fmt::format("{} ", api), selector, fmt::join(present, ", "));
    }
    std::vector<std::string> reasons;
    for (const UnusableDriver& driver : unusable()) {
        reasons.push_back(fmt::format("{}: {}", driver.name, driver.reason));
    }
    base::fail(ErrorCode::no_device, "no usable device ({}); {}", fmt::join(reasons, "; "),
               drivers::installation_advice());
}

DevicePtr DeviceList::try_find(std::string_view selector, std::string_view api) const {
    const std::string wanted = base::lower_case(base::trim(selector));
    if (wanted.empty()) {
        base::fail(ErrorCode::invalid_argument,
                   "a device's name is empty; give auto, an id, a kind or part of a name");
    }
    if (!api.empty()) {
        return best_match_in(api, wanted);
    }
    return wanted == "auto" ? best_of_all() : best_match(wanted);
}

DevicePtr DeviceList::find(std::string_view selector, std::string_view api) const {
    DevicePtr device = try_find(selector, api);
    if (!device) {
        fail_no_match(selector, api);
    }
    return device;
}

std::vector<DevicePtr> DeviceList::select(std::string_view selection, std::string_view api) const {
    if (base::lower_case(base::trim(selection)) == "all") {
        std::vector<DevicePtr> devices = api.empty() ? all() : all_of(api);
        if (devices.empty()) {
            fail_no_match(selection, api);
        }
        return devices;
    }
    std::vector<DevicePtr> chosen;
    for (const std::string_view selector : base::split(selection, ',')) {
        DevicePtr device = find(selector, api);
        if (std::ranges::find(chosen, device) == chosen.end()) {
            chosen.push_back(std::move(device));
        }
    }
    return chosen;
}

}  // namespace polyglaze::runtime
