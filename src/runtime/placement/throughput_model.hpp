#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/blob_store.hpp"
#include "os/fork_guard.hpp"
#include "polyglaze/device_info.hpp"

namespace polyglaze::runtime {

/// How fast each device has done each kind of work, in this process and in earlier ones. Safe from
/// any thread.
class ThroughputModel {
public:
    struct Estimate {
        double seconds_per_unit = 0;
        bool is_confirmed = false;  ///< Whether this process has measured it several times.
    };

    explicit ThroughputModel(base::BlobStore disk) : disk_(std::move(disk)) {}

    /// Returns the key of a device's throughput at a kind of work. Identical devices share a key.
    static base::Digest key_for(const DeviceInfo& device, const base::Digest& kind);

    std::optional<Estimate> estimate(const base::Digest& key);

    /// Adds a measurement. The first one for each key in a process is ignored, since drivers finish
    /// compiling when a kernel first runs.
    void add_sample(const base::Digest& key, double seconds, double units);

    /// Writes to disk the estimates that have changed by more than an eighth.
    void save();

private:
    struct Record {
        double seconds = 0;  // This and `units` are sums in which older samples decay.
        double units = 0;
        std::uint64_t samples = 0;
        double stored = 0;  // The seconds per unit on the disk, or 0.
    };

    Record& record_for(const base::Digest& key);

    base::BlobStore disk_;
    std::mutex mutex_;
    std::map<base::Digest, Record> records_;
    os::ForkGuard fork_guard_{&mutex_};
};

}  // namespace polyglaze::runtime
