#include "runtime/placement/throughput_model.hpp"

#include <cmath>

#include "base/archive.hpp"

namespace polyglaze::runtime {
namespace {

constexpr std::size_t max_records = 4096;
constexpr std::uint64_t samples_to_confirm = 4;
constexpr double decay_per_sample = 0.85;

}  // namespace

base::Digest ThroughputModel::key_for(const DeviceInfo& device, const base::Digest& kind) {
    return base::digest(base::pack(std::string_view("seconds per unit"), device.api, device.name,
                                   device.driver, device.limits.compute_units, kind));
}

ThroughputModel::Record& ThroughputModel::record_for(const base::Digest& key) {
    if (const auto found = records_.find(key); found != records_.end()) {
        return found->second;
    }
    if (records_.size() == max_records) {
        records_.clear();
    }
    Record& record = records_[key];
    if (const auto bytes = disk_.load(key); bytes && bytes->size() == sizeof(double)) {
        const auto stored = base::Unpacker(*bytes).next<double>();
        record.stored = std::isnormal(stored) && stored > 0 ? stored : 0;
    }
    return record;
}

std::optional<ThroughputModel::Estimate> ThroughputModel::estimate(const base::Digest& key) {
    const std::scoped_lock lock(mutex_);
    const Record& record = record_for(key);
    if (record.seconds > 0) {
        return Estimate{record.seconds / record.units, record.samples >= samples_to_confirm};
    }
    return record.stored > 0 ? std::optional(Estimate{record.stored}) : std::nullopt;
}

void ThroughputModel::add_sample(const base::Digest& key, double seconds, double units) {
    const std::scoped_lock lock(mutex_);
    Record& record = record_for(key);
    if (++record.samples > 1) {
        record.seconds = decay_per_sample * record.seconds + seconds;
        record.units = decay_per_sample * record.units + units;
    }
}

void ThroughputModel::save() {
    const std::scoped_lock lock(mutex_);
    for (auto& [key, record] : records_) {
        const double now = record.seconds > 0 ? record.seconds / record.units : record.stored;
        if (std::abs(now - record.stored) > record.stored / 8) {
            disk_.save(key, base::pack(now));
            record.stored = now;
        }
    }
}

}  // namespace polyglaze::runtime
