#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/blob_store.hpp"
#include "hal/driver.hpp"
#include "os/fork_guard.hpp"
#include "runtime/devices/device.hpp"

// Listing devices, and choosing among them by the selectors that users write.

namespace polyglaze::runtime {

/// Makes the `Device` of an adapter only once, so that several lists can share a device with its
/// context, its pools and its memory limit. Safe from any thread.
class DeviceTable {
public:
    /// Adapters are the same if they have the same id and the same native handle, not null. The
    /// host's needs no handle.
    DevicePtr device_for(hal::Adapter adapter);

private:
    std::mutex mutex_;
    std::map<std::pair<void*, std::string>, std::weak_ptr<Device>> devices_;
    os::ForkGuard fork_guard_{&mutex_};
};

/// The devices that some drivers find, in order of preference. Starting a driver is slow, so one is
/// started only if the answer could depend on it. Safe from any thread.
class DeviceList {
public:
    struct Driver {
        std::vector<std::string> apis;  ///< The values that `api` can have in its devices.

        /// Finds the devices of one `hal::Adapter::source`, or all if that is empty.
        std::function<hal::Discovery(const std::string& source)> discover;

        /// As in `drivers::Driver`.
        std::function<bool()> may_offer_gpu = nullptr;
    };

    /// Among equal devices, those of an earlier driver are preferred. The best device is recorded
    /// on `disk`, so that the next process with the same `environment` starts only that driver.
    explicit DeviceList(
        const std::vector<Driver>& drivers, base::BlobStore disk = {{}, 0},
        std::string_view environment = {},
        const std::shared_ptr<DeviceTable>& table = std::make_shared<DeviceTable>());

    std::vector<DevicePtr> all() const;
    std::vector<UnusableDriver> unusable() const;

    /// Returns the devices of one API, and starts no other driver.
    std::vector<DevicePtr> all_of(std::string_view api) const;

    /// See `polyglaze::Device::find` and `select`. Given an `api`, these see only its devices.
    DevicePtr find(std::string_view selector, std::string_view api = {}) const;
    std::vector<DevicePtr> select(std::string_view selection, std::string_view api = {}) const;

    /// As `find`, but null if no device matches.
    DevicePtr try_find(std::string_view selector, std::string_view api = {}) const;

private:
    struct Found {
        std::vector<DevicePtr> devices;
        std::vector<UnusableDriver> unusable;

        /// The device that was restored from the record turned out not to be the driver's best.
        bool record_is_stale = false;
    };

    /// A driver that is started when its devices are first needed.
    class LazyDriver {
    public:
        LazyDriver(Driver driver, std::shared_ptr<DeviceTable> table)
            : driver_(std::move(driver)), table_(std::move(table)) {}

        /// Whether a selector is one of its APIs, or the id of a device in one of them.
        bool is_named_by(std::string_view selector) const;

        /// Asks the driver only once, since that reads files.
        bool may_offer_gpu() const;

        const Found& found() const;

        /// Returns the device that a record describes, if it is still the best of its source. No
        /// other source is loaded.
        DevicePtr restore(const std::string& record) const;

    private:
        Found discover(const std::string& source) const;

        Driver driver_;
        std::shared_ptr<DeviceTable> table_;
        mutable std::mutex mutex_;
        mutable std::optional<Found> found_;
        mutable DevicePtr restored_;
        mutable std::once_flag asked_for_gpu_;
        mutable bool may_offer_gpu_ = true;
    };

    DevicePtr best_of_all() const;
    DevicePtr recorded_best() const;
    bool is_worth_recording(const DeviceInfo& best) const;
    DevicePtr best_match(const std::string& selector) const;
    DevicePtr best_match_in(std::string_view api, const std::string& selector) const;
    [[noreturn]] void fail_no_match(std::string_view selector, std::string_view api) const;

    std::list<LazyDriver> drivers_;
    base::BlobStore disk_;
    base::Digest record_key_;
    mutable std::once_flag chosen_;
    mutable DevicePtr best_;
};

/// Whether two devices are one card seen through two APIs, or the CPU seen through two drivers.
bool is_same_hardware(const hal::Description& a, const hal::Description& b);

}  // namespace polyglaze::runtime
