#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob_store.hpp"
#include "hal/driver.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

/// The devices that drivers find, in order of preference, and choosing among them. A driver is
/// started only if the answer could depend on it. Safe from any thread.
class DeviceList {
public:
    struct Driver {
        std::vector<std::string> apis;  ///< Those that its devices can have.
        /// Finds the devices of one `hal::Adapter::source`, or all if that is empty.
        std::function<hal::Discovery(const std::string& source)> discover;
    };

    /// Among equal devices, those of an earlier driver are preferred. `disk` remembers which has
    /// the best, so that the next process in the same `surroundings` need start no other.
    explicit DeviceList(const std::vector<Driver>& drivers, base::BlobStore disk = {{}, 0},
                        std::string_view surroundings = {});

    std::vector<DevicePtr> all() const;
    std::vector<UnusableDriver> unusable() const;

    /// Those of one API. No other driver is started.
    std::vector<DevicePtr> all_of(std::string_view api) const;

    /// See `polyglaze::Device::find` and `select`.
    DevicePtr find(std::string_view selector) const;
    std::vector<DevicePtr> select(std::string_view selection) const;

private:
    struct Found {
        std::vector<DevicePtr> devices;
        std::vector<UnusableDriver> unusable;
        bool recalled_another = false;  ///< Than the one that should have been first.
    };

    class Family {
    public:
        explicit Family(Driver driver) : driver_(std::move(driver)) {}

        /// Whether a selector is one of its APIs, or an id in one.
        bool is_named_by(std::string_view selector) const;
        const Found& found() const;
        /// The device that a note describes, if it is still the best of its source. No other
        /// source is started.
        DevicePtr recall(const std::string& note) const;

    private:
        Found discover(const std::string& source) const;

        Driver driver_;
        mutable std::mutex mutex_;
        mutable std::optional<Found> found_;
        mutable DevicePtr recalled_;
    };

    DevicePtr best_of_all() const;
    DevicePtr remembered_best() const;
    DevicePtr best_match(const std::string& selector) const;
    [[noreturn]] void refuse(std::string_view selector) const;

    std::list<Family> families_;
    base::BlobStore disk_;
    base::Digest key_;
    mutable std::once_flag chosen_;
    mutable DevicePtr best_;
};

/// Whether two devices are one card seen through two APIs, or the CPU through two drivers.
bool is_same_hardware(const hal::Description& a, const hal::Description& b);

}  // namespace polyglaze::runtime
